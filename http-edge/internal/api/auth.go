package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/gofiber/fiber/v2"

	"roster.internal/http-edge/internal/signin"
	"roster.internal/http-edge/internal/store"
)

const (
	loginPath = "/auth/login"
	// CallbackPath is where the identity provider sends browsers back to.
	CallbackPath = "/auth/callback"

	// redirectedParameter stops a loop behind a proxy that rewrites Host.
	redirectedParameter = "redirected"
	maxLoginHintBytes   = 512
)

func (s *Server) login(_ context.Context, c *fiber.Ctx) error {
	hint, returnTo := c.Query("login_hint"), cmp.Or(c.Query("return_to"), "/")
	switch {
	case len(hint) > maxLoginHintBytes:
		return invalidArgument(fmt.Sprintf("login_hint is over %d bytes.", maxLoginHintBytes))
	case !signin.LocalPath(returnTo):
		return invalidArgument(fmt.Sprintf("return_to must be a path on this site, of at most %d bytes.", signin.MaxReturnBytes))
	case !s.signIns.allow(s.clientOf(c)):
		return errSignInRate
	case c.Query(redirectedParameter) == "" && s.underAnotherName(c):
		query := url.Values{redirectedParameter: {"true"}, "return_to": {returnTo}}
		if hint != "" {
			query.Set("login_hint", hint)
		}
		return c.Redirect(s.origin + loginPath + "?" + query.Encode())
	}

	attempt := signin.NewAttempt(returnTo, s.Clock.Now())
	destination, err := s.Provider.Begin(attempt, hint)
	if err != nil {
		return err
	}
	s.keepAttempt(c, attempt)
	return c.Redirect(destination)
}

// underAnotherName reports whether a cookie set now might not reach the callback, as when localhost was typed for
// 127.0.0.1. A program that calls another port is a proxy or a probe, and is answered where it is.
func (s *Server) underAnotherName(c *fiber.Ctx) bool {
	called := url.URL{Host: string(c.Request().Host())}
	samePort := called.Port() != "" && called.Port() == s.Origin.Port()
	return !strings.EqualFold(called.Hostname(), s.Origin.Hostname()) && (fromBrowser(c) || samePort)
}

func (s *Server) callback(ctx context.Context, c *fiber.Ctx) error {
	if !s.signIns.allow(s.clientOf(c)) {
		return errSignInRate
	}
	// Providers add parameters of their own, so only a repeat of ours is refused.
	for _, name := range []string{"state", "code", "iss", "error"} {
		if len(c.Request().URI().QueryArgs().PeekMulti(name)) > 1 {
			return invalidArgument(name + " is repeated.")
		}
	}
	attempt, ok := s.takeAttempt(c, c.Query("state"))
	if !ok {
		return errUnknownAttempt
	}
	if c.Query("error") != "" || c.Query("code") == "" {
		return fmt.Errorf("%w: the identity provider sent no code, and the error %.40q", signin.ErrRefused, c.Query("error"))
	}
	person, err := s.Provider.Finish(ctx, attempt, strings.Clone(c.Query("code")), c.Query("iss"))
	if err != nil {
		return err
	}
	// Nothing is stored before this point, so only real sign-ins take room in Valkey.
	if err := s.Ledger.Spend(ctx, "sign-in/"+attempt.State(), attempt.Expiry); errors.Is(err, store.ErrSpent) {
		return errUnknownAttempt
	} else if err != nil {
		return err
	}
	who, err := s.Parties.SignIn(ctx, person.Issuer, person.Subject, person.Claims)
	if err != nil {
		return err
	}

	if previous := c.Cookies(sessionCookie); previous != "" {
		if err := s.Sessions.End(ctx, previous); err != nil {
			return err
		}
	}
	ticket, err := s.Sessions.Create(ctx, who)
	if err != nil {
		return err
	}
	s.setCookie(c, sessionCookie, ticket, 0)
	s.Log.Info("signed in", "party_id", who.ID)
	return c.Redirect(attempt.ReturnTo)
}

// logout ends this session without asking the Party service, so that it also works during an outage.
func (s *Server) logout(ctx context.Context, c *fiber.Ctx) error {
	everywhere := c.Query("everywhere")
	if c.Request().URI().QueryArgs().Has("everywhere") && everywhere != "true" && everywhere != "false" {
		return invalidArgument("everywhere must be true or false.")
	}
	ticket := c.Cookies(sessionCookie)
	who, err := s.Sessions.Use(ctx, ticket)
	if err != nil {
		return err
	}
	if everywhere == "true" {
		// A session that was revoked must not be able to end the ones that came after it.
		if _, err := s.Parties.Current(ctx, who); err != nil {
			return err
		}
		if err := s.Parties.EndSessions(ctx, who); err != nil {
			return err
		}
	}
	if err := s.Sessions.End(ctx, ticket); err != nil {
		return err
	}
	s.clearCookie(c, sessionCookie)
	c.Status(fiber.StatusNoContent)
	return nil
}
