package api

import (
	"slices"
	"strings"
	"time"

	"github.com/gofiber/fiber/v2"

	"roster.internal/http-edge/internal/signin"
)

const (
	sessionCookie = "pharos_session"
	// maxAttempts is how many tabs of one browser can be signing in. A further one displaces the oldest.
	maxAttempts = 8
)

// setCookie takes a life of 0 to mean until the browser closes.
func (s *Server) setCookie(c *fiber.Ctx, name, value string, life time.Duration) {
	cookie := &fiber.Cookie{
		Name: name, Value: value, Path: "/", MaxAge: int(life.Seconds()),
		HTTPOnly: true, Secure: s.secure(),
		// Strict would withhold it on the way back from the identity provider.
		SameSite: fiber.CookieSameSiteLaxMode,
	}
	if value == "" {
		cookie.Expires = time.Unix(1, 0)
	}
	c.Cookie(cookie)
}

func (s *Server) clearCookie(c *fiber.Ctx, name string) { s.setCookie(c, name, "", 0) }

// attemptPrefix begins the name of each attempt's cookie. With __Host-, a sibling domain cannot plant one.
func (s *Server) attemptPrefix() string {
	if s.secure() {
		return "__Host-pharos_signin_"
	}
	return "pharos_signin_"
}

func (s *Server) attemptCookie(attempt signin.Attempt) string {
	return s.attemptPrefix() + attempt.State()[:8]
}

// attempts gives the sign-ins that this browser can still finish, newest first.
func (s *Server) attempts(c *fiber.Ctx) []signin.Attempt {
	var attempts []signin.Attempt
	for name, value := range c.Request().Header.Cookies() {
		if !strings.HasPrefix(string(name), s.attemptPrefix()) {
			continue
		}
		if attempt, ok := signin.ParseAttempt(string(value), s.Clock.Now()); ok {
			attempts = append(attempts, attempt)
		}
	}
	slices.SortFunc(attempts, func(a, b signin.Attempt) int { return b.Expiry.Compare(a.Expiry) })
	return attempts
}

func (s *Server) keepAttempt(c *fiber.Ctx, attempt signin.Attempt) {
	for i, older := range s.attempts(c) {
		if i+1 >= maxAttempts {
			s.clearCookie(c, s.attemptCookie(older))
		}
	}
	s.setCookie(c, s.attemptCookie(attempt), attempt.Cookie(), signin.AttemptLife)
}

// takeAttempt finds the attempt that a callback belongs to, and has the browser forget it.
func (s *Server) takeAttempt(c *fiber.Ctx, state string) (signin.Attempt, bool) {
	for _, attempt := range s.attempts(c) {
		if attempt.State() == state {
			s.clearCookie(c, s.attemptCookie(attempt))
			return attempt, true
		}
	}
	return signin.Attempt{}, false
}
