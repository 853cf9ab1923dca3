package api

import (
	"bytes"
	"context"
	"encoding/json"
	"mime"

	"github.com/gofiber/fiber/v2"
)

func (s *Server) me(ctx context.Context, c *fiber.Ctx) error {
	who, err := s.Sessions.Use(ctx, c.Cookies(sessionCookie))
	if err != nil {
		return err
	}
	me, err := s.Parties.Describe(ctx, who)
	return respond(c, me, err)
}

func (s *Server) acceptPolicy(ctx context.Context, c *fiber.Ctx) error {
	who, err := s.Sessions.Use(ctx, c.Cookies(sessionCookie))
	if err != nil {
		return err
	}
	me, err := s.Parties.Current(ctx, who)
	if err != nil {
		return err
	}
	// Request().Body, unlike Fiber's Body, does not decompress, so the size limit holds.
	version, err := acceptedVersion(c.Get(fiber.HeaderContentType), c.Request().Body())
	if err != nil {
		return err
	}
	if version != me.Policy.Version {
		return errPolicyChanged
	}
	if err := s.Parties.AcceptPolicy(ctx, who, version); err != nil {
		return err
	}
	c.Status(fiber.StatusNoContent)
	return nil
}

func acceptedVersion(contentType string, body []byte) (string, error) {
	// No HTML form can send this type.
	if mediaType, _, _ := mime.ParseMediaType(contentType); mediaType != fiber.MIMEApplicationJSON {
		return "", invalidArgument("Content-Type must be application/json.")
	}
	var fields map[string]string
	if json.Unmarshal(bytes.TrimPrefix(body, []byte("\ufeff")), &fields) != nil || len(fields) != 1 || fields["version"] == "" {
		return "", invalidArgument(`The body must be {"version": "<the policy's version>"}.`)
	}
	return fields["version"], nil
}
