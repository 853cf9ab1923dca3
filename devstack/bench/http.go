package main

import (
	"context"
	"encoding/json"
	"fmt"
	"hash/maphash"
	"net/http"
	"net/url"
	"sync/atomic"

	"github.com/valyala/fasthttp"

	"roster.internal/devstack/population"
	"roster.internal/devstack/stack"
)

// website reads through the edge, as each Project's first administrator.
type website struct {
	roster
	origin string
	client *fasthttp.Client
	// cookies are by user.
	cookies []string
}

// signIn takes the administrators through the whole OIDC flow. The limit on sign-ins from one address is lifted for
// that, and is back before anything is measured.
func signIn(ctx context.Context, suite *stack.Stack, r roster) (*website, error) {
	w := &website{roster: r, origin: suite.EdgeURL, client: &fasthttp.Client{}, cookies: make([]string, r.Users)}
	origin, err := url.Parse(w.origin)
	if err != nil {
		return nil, err
	}
	administrators := make([]bool, r.Users)
	for project := range r.Projects {
		administrators[r.UserAt(project, 0)] = true
	}
	return w, withSetting(ctx, suite.Process(stack.Edge), "EDGE_SIGN_IN_RATE", "1000000", func() error {
		return population.ForEach(ctx, r.Users, func(ctx context.Context, user int) error {
			if !administrators[user] {
				return nil
			}
			session, err := suite.SignIn(ctx, r.Username(user))
			if err != nil {
				return err
			}
			for _, cookie := range session.Client.Jar.Cookies(origin) {
				w.cookies[user] += cookie.String() + "; "
			}
			return session.AcceptPolicy(ctx)
		})
	})
}

func (w *website) get(project int, resource string, read func(body []byte) error) error {
	request, response := fasthttp.AcquireRequest(), fasthttp.AcquireResponse()
	defer fasthttp.ReleaseRequest(request)
	defer fasthttp.ReleaseResponse(response)
	request.SetRequestURI(w.origin + "/api/v1/projects/" + w.projectID(project) + "/" + resource)
	request.Header.Set("Cookie", w.cookies[w.UserAt(project, 0)])
	if err := w.client.Do(request, response); err != nil {
		return err
	}
	if response.StatusCode() != http.StatusOK {
		return fmt.Errorf("status %d: %s", response.StatusCode(), response.Body())
	}
	return read(response.Body())
}

// memberLists decodes a Project's answer unless it is, byte for byte, one that has been found right before.
func (w *website) memberLists() load {
	_, right := rightLists(w.roster, w.Seed)
	verified := make([]atomic.Uint64, w.Projects)
	return lists(64, right, func(_ context.Context, project int) (members digest, err error) {
		err = w.get(project, "members", func(body []byte) (err error) {
			sum := maphash.Bytes(digestSeed, body)
			if verified[project].Load() == sum {
				members = right[project]
			} else if members, err = namedMembers(body); err == nil && members == right[project] {
				verified[project].Store(sum)
			}
			return err
		})
		return members, err
	})
}

func namedMembers(body []byte) (members digest, _ error) {
	var team struct {
		Items []struct {
			PartyID string `json:"party_id"`
			Name    string `json:"asserted_name"`
		}
	}
	err := json.Unmarshal(body, &team)
	for _, item := range team.Items {
		if item.Name == "" {
			return 0, fmt.Errorf("member %s has no name", item.PartyID)
		}
		members.add(item.PartyID)
	}
	return members, err
}

func (w *website) expectInvitations(project, count int) error {
	return w.get(project, "invitations", func(body []byte) error {
		var list struct{ Items []struct{} }
		if err := json.Unmarshal(body, &list); err != nil || len(list.Items) == count {
			return err
		}
		return fmt.Errorf("%d invitations, not %d", len(list.Items), count)
	})
}
