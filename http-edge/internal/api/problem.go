package api

import (
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"net/http"

	"github.com/gofiber/fiber/v2"

	"roster.internal/http-edge/internal/gateway"
	"roster.internal/http-edge/internal/party"
	"roster.internal/http-edge/internal/projects"
	"roster.internal/http-edge/internal/signin"
	"roster.internal/http-edge/internal/store"
)

const (
	problemType  = "application/problem+json"
	signInFailed = "sign_in_failed"
	retryAfter   = "1"
)

// problem is an error as the client sees it. Its detail quotes neither the request nor a dependency.
type problem struct {
	status       int
	code, detail string
}

var (
	errUnauthenticated = &problem{http.StatusUnauthorized, "unauthenticated", "Sign in to continue."}
	errPolicyRequired  = &problem{http.StatusUnauthorized, "policy_acceptance_required", "Accept the current policy to read Projects."}
	errCrossSite       = &problem{http.StatusForbidden, "cross_site_request", "Writes must come from this site's own origin."}
	errHidden          = &problem{http.StatusNotFound, "not_found", "This Project is not available."}
	errPolicyChanged   = &problem{http.StatusConflict, "conflict", "That is not the current version of the policy."}
	errStale           = &problem{http.StatusServiceUnavailable, "stale_authority", "Membership cannot be confirmed just now. Try again shortly."}
	errUnavailable     = &problem{http.StatusServiceUnavailable, "unavailable", "A service that this request needs gave no usable answer. Try again shortly."}
	errOverloaded      = &problem{http.StatusServiceUnavailable, "unavailable", "Too many requests are under way. Try again shortly."}

	errSignInRate     = &problem{http.StatusTooManyRequests, "rate_limited", "There were too many sign-ins from your address. Try again shortly."}
	errUnknownAttempt = &problem{http.StatusBadRequest, signInFailed, "This sign-in has expired, was already used, or began in another browser."}
	errSignInRefused  = &problem{http.StatusUnauthorized, signInFailed, "The identity provider did not confirm who you are."}
	errAccountRefused = &problem{http.StatusUnauthorized, signInFailed, "This account may not sign in. Ask the platform's support."}

	errNoRoute       = &problem{http.StatusNotFound, "not_found", "There is nothing at this address."}
	errWrongMethod   = &problem{http.StatusMethodNotAllowed, "method_not_allowed", "This address does not take that method."}
	errSlowRequest   = &problem{http.StatusRequestTimeout, "invalid_argument", fmt.Sprintf("The request did not arrive within %s.", readTimeout)}
	errBodyTooLarge  = &problem{http.StatusRequestEntityTooLarge, "too_large", fmt.Sprintf("The body is over %d bytes.", maxBodyBytes)}
	errHeadsTooLarge = &problem{http.StatusRequestHeaderFieldsTooLarge, "too_large", fmt.Sprintf("The URL and headers are over %d bytes.", maxHeaderBytes)}
)

func invalidArgument(detail string) *problem {
	return &problem{http.StatusBadRequest, "invalid_argument", detail}
}

func (p *problem) Error() string { return p.detail }

// problemOf is the one place where a failure gets its public form. What is not expected is 503, and must be logged.
func problemOf(err error) (failure *problem, expected bool) {
	if known, ok := errors.AsType[*problem](err); ok {
		return known, true
	}
	switch {
	case errors.Is(err, store.ErrNoSession), errors.Is(err, party.ErrNotCurrent):
		return errUnauthenticated, true
	case errors.Is(err, gateway.ErrRefused):
		return &problem{errUnauthenticated.status, errUnauthenticated.code, err.Error()}, true
	case errors.Is(err, projects.ErrHidden):
		return errHidden, true
	case errors.Is(err, projects.ErrStale):
		return errStale, true
	case errors.Is(err, projects.ErrBadCursor):
		return errBadCursor, true
	case errors.Is(err, party.ErrPolicyChanged):
		return errPolicyChanged, true
	case errors.Is(err, signin.ErrRefused):
		return errSignInRefused, true
	case errors.Is(err, party.ErrRefused):
		return errAccountRefused, true
	}
	return errUnavailable, false
}

// unrouted answers a request that reached no route. Fiber's own error text may quote its headers, so it is not used.
func (s *Server) unrouted(c *fiber.Ctx, err error) error {
	failure := invalidArgument("The request is not valid HTTP.")
	if refusal, ok := errors.AsType[*fiber.Error](err); ok {
		for _, known := range []*problem{errNoRoute, errWrongMethod, errSlowRequest, errBodyTooLarge, errHeadsTooLarge} {
			if known.status == refusal.Code {
				failure = known
			}
		}
	}
	if failure == errBodyTooLarge || failure == errHeadsTooLarge {
		lingerOnClose(c.Context().Conn())
	}
	s.metrics.count("none", failure)
	failure.write(c, false)
	s.finish(c)
	return nil
}

const errorPage = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>Sign-in failed · Roster</title>
<main>
<h1>You are not signed in</h1>
<p>%s</p>
<p><a href="` + loginPath + `">Sign in again</a> or <a href="/">go to Roster</a>.</p>
</main>
</html>
`

func (p *problem) write(c *fiber.Ctx, asPage bool) {
	response := c.Status(p.status).Response()
	if p.status == http.StatusServiceUnavailable || p.status == http.StatusTooManyRequests {
		c.Set(fiber.HeaderRetryAfter, retryAfter)
	}
	if asPage {
		protectDocument(c)
		response.Header.SetContentType(fiber.MIMETextHTMLCharsetUTF8)
		response.SetBodyString(fmt.Sprintf(errorPage, html.EscapeString(p.detail)))
		return
	}
	response.Header.SetContentType(problemType)
	response.SetBody(p.json())
}

func (p *problem) json() []byte {
	body, _ := json.Marshal(struct { // Strings and numbers always encode.
		Type   string `json:"type"`
		Title  string `json:"title"`
		Status int    `json:"status"`
		Code   string `json:"code"`
		Detail string `json:"detail"`
	}{"about:blank", http.StatusText(p.status), p.status, p.code, p.detail})
	return body
}
