package api

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/gofiber/fiber/v2"

	"roster.internal/contracts/assertion"
	"roster.internal/http-edge/internal/canonical"
	"roster.internal/http-edge/internal/party"
)

const (
	defaultPageSize, maxPageSize = 50, 100
	maxCursorBytes               = 512
)

var (
	errBadProjectID = invalidArgument("A Project id is a UUID in lower case with hyphens.")
	errBadLimit     = invalidArgument(fmt.Sprintf("limit must be a whole number from 1 to %d.", maxPageSize))
	errBadCursor    = invalidArgument("cursor must be the next_cursor of an earlier page.")
)

func (s *Server) listProjects(ctx context.Context, c *fiber.Ctx) error {
	limit := uint64(defaultPageSize)
	if text := c.Query("limit"); text != "" {
		var err error
		if limit, err = strconv.ParseUint(text, 10, 32); err != nil || limit < 1 || limit > maxPageSize {
			return errBadLimit
		}
	}
	cursor := c.Query("cursor")
	if len(cursor) > maxCursorBytes || !utf8.ValidString(cursor) {
		return errBadCursor
	}
	who, err := s.reader(ctx, c, assertion.ListMyProjects, "")
	if err != nil {
		return err
	}
	page, err := s.Projects.List(ctx, who, uint32(limit), cursor)
	return respond(c, page, err)
}

func (s *Server) project(ctx context.Context, c *fiber.Ctx) error {
	who, projectID, err := s.projectReader(ctx, c, assertion.GetProject)
	if err != nil {
		return err
	}
	project, err := s.Projects.Project(ctx, who, projectID)
	return respond(c, project, err)
}

func (s *Server) members(ctx context.Context, c *fiber.Ctx) error {
	who, projectID, err := s.projectReader(ctx, c, assertion.GetProjectMembers)
	if err != nil {
		return err
	}
	members, err := s.Projects.Members(ctx, who, projectID)
	return respond(c, members, err)
}

func (s *Server) invitations(ctx context.Context, c *fiber.Ctx) error {
	who, projectID, err := s.projectReader(ctx, c, assertion.ListProjectInvitations)
	if err != nil {
		return err
	}
	invitations, err := s.Projects.Invitations(ctx, who, projectID)
	return respond(c, invitations, err)
}

func (s *Server) projectReader(ctx context.Context, c *fiber.Ctx, operation assertion.Operation) (party.Identity, string, error) {
	projectID := c.Params("projectId")
	if !canonical.UUID(projectID) {
		return party.Identity{}, "", errBadProjectID
	}
	who, err := s.reader(ctx, c, operation, projectID)
	return who, projectID, err
}

// reader gives the Party behind a Project read, if it is current and has accepted the policy.
// A bearer token decides alone: a bad one never falls back to the cookie.
func (s *Server) reader(ctx context.Context, c *fiber.Ctx, operation assertion.Operation, projectID string) (who party.Identity, err error) {
	if scheme, token, _ := strings.Cut(c.Get(fiber.HeaderAuthorization), " "); strings.EqualFold(scheme, "Bearer") {
		who, err = s.Gate.Admit(ctx, strings.TrimSpace(token), operation, projectID)
	} else {
		who, err = s.Sessions.Use(ctx, c.Cookies(sessionCookie))
	}
	if err != nil {
		return party.Identity{}, err
	}
	current, err := s.Parties.Current(ctx, who)
	if err != nil {
		return party.Identity{}, err
	}
	if !current.Policy.Accepted {
		return party.Identity{}, errPolicyRequired
	}
	return who, nil
}

// respond sends the result of a read, unless the read failed.
func respond(c *fiber.Ctx, result any, err error) error {
	if err != nil {
		return err
	}
	c.Response().Header.SetContentType(fiber.MIMEApplicationJSON)
	return json.NewEncoder(c).Encode(result)
}
