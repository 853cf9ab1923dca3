package main

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"roster.internal/contracts/broker"
	"roster.internal/contracts/partyv1"
)

func TestSessionEndsWhenIdleAndAtItsLifetime(t *testing.T) {
	t.Parallel()
	e := startEdge(t, env{"EDGE_SESSION_IDLE": "1h", "EDGE_SESSION_LIFETIME": "3h"})
	idle, busy := e.member("alice"), e.member("alice")
	e.clock.Advance(59 * time.Minute)
	busy.get(mePath).is(200)
	e.clock.Advance(time.Minute)
	idle.get(mePath).fails(401, "unauthenticated")
	for range 3 {
		e.clock.Advance(30 * time.Minute)
		busy.get(mePath).is(200)
	}
	e.clock.Advance(30 * time.Minute)
	busy.get(mePath).fails(401, "unauthenticated")
}

func TestValkeyHoldsNoTicketAndNothingForEver(t *testing.T) {
	t.Parallel()
	e := startEdge(t, nil)
	ticket := e.member("alice").cookies[sessionCookie]
	require.Len(t, e.keys("edge:session:*"), 1)
	for _, key := range e.keys("*") {
		dump, err := e.command("DUMP", key).ToString()
		require.NoError(t, err)
		require.NotContains(t, key+dump, ticket)
		life, err := e.command("TTL", key).AsInt64()
		require.NoError(t, err)
		require.Positive(t, life, key)
	}

	c := e.client()
	for _, guess := range []string{strings.TrimPrefix(e.keys("edge:session:*")[0], "edge:session:"), "x", ticket + "x", strings.Repeat("x", 4000)} {
		c.cookies[sessionCookie] = guess
		c.get(mePath).fails(401, "unauthenticated")
	}
}

func TestEveryRequestNeedsACurrentParty(t *testing.T) {
	t.Parallel()
	e := startEdge(t, nil)
	for subject, change := range map[string]func(*partyv1.Party){
		"revoked": revoke, "suspended": suspend, "unknown": func(party *partyv1.Party) { *party = partyv1.Party{} },
	} {
		c := e.member(subject)
		c.get(membersPath).is(200)
		e.parties.change(partyID(subject), change)
		for _, path := range append([]string{mePath}, projectReadPaths...) {
			c.get(path).fails(401, "unauthenticated")
		}
		c.post(policyPath, `{"version":"v1"}`).fails(401, "unauthenticated")
		c.post("/auth/logout?everywhere=true", "").fails(401, "unauthenticated")
	}
	require.Len(t, e.owner.received("GetProjectMemberDetails"), 3)
	require.Empty(t, e.parties.received("EndSessions"))
}

func TestRequestNeverSharesAPartyReadThatBeganBeforeIt(t *testing.T) {
	t.Parallel()
	e := startEdge(t, nil)
	c := e.member("alice")
	read, release := make(chan struct{}, 8), make(chan struct{})
	script(e.parties.responder, partyv1.GetParties, func(request *partyv1.GetPartiesRequest) (*partyv1.GetPartiesResponse, broker.Code) {
		defer func() { read <- struct{}{}; <-release }()
		return e.parties.getParties(request)
	})
	before := c.begin(http.MethodGet, membersPath, "")
	<-read
	e.parties.change(partyID("alice"), suspend)
	after := c.begin(http.MethodGet, membersPath, "")
	close(release)
	after().fails(401, "unauthenticated")
	before()
}

func TestPartyOutageIs503Never401(t *testing.T) {
	t.Parallel()
	e := startEdge(t, nil)
	c := e.member("alice")
	unavailable := func() {
		c.get(mePath).fails(503, "unavailable")
		c.get(membersPath).fails(503, "unavailable")
	}
	for _, code := range []broker.Code{broker.Unavailable, broker.Forbidden, broker.NotFound, broker.Unauthenticated} {
		failWith(e.parties.responder, partyv1.GetParties, code)
		unavailable()
	}
	for _, spoil := range []func(*partyv1.GetPartiesResponse){
		func(r *partyv1.GetPartiesResponse) { r.Policy = nil },
		func(r *partyv1.GetPartiesResponse) { r.Parties = nil },
		func(r *partyv1.GetPartiesResponse) { r.Parties[0].PartyId = firstID },
		func(r *partyv1.GetPartiesResponse) { r.Parties[0].AuthVersion = 0 },
	} {
		reply, _ := e.parties.getParties(&partyv1.GetPartiesRequest{PartyIds: []string{partyID("alice")}})
		spoil(reply)
		replyWith(e.parties.responder, partyv1.GetParties, reply)
		unavailable()
	}
	e.parties.drop("GetParties")
	unavailable()
	c.post("/auth/logout?everywhere=true", "").fails(503, "unavailable")
	c.post("/auth/logout", "").is(204)
}

func TestLostPartyReadIsSentAgain(t *testing.T) {
	t.Parallel()
	e := startEdge(t, nil)
	c := e.member("alice")
	var lost atomic.Bool
	script(e.parties.responder, partyv1.GetParties, func(request *partyv1.GetPartiesRequest) (*partyv1.GetPartiesResponse, broker.Code) {
		if !lost.Swap(true) {
			return nil, ""
		}
		return e.parties.getParties(request)
	})
	c.get(membersPath).is(200)
}

func TestLogoutEndsThisSessionOrAll(t *testing.T) {
	t.Parallel()
	e := startEdge(t, nil)
	laptop, phone, tablet := e.member("alice"), e.member("alice"), e.member("alice")
	copied := laptop.copyTo(e.start(nil))
	copied.get(mePath).is(200)

	laptop.get("/auth/logout").fails(405, "method_not_allowed")
	laptop.post("/auth/logout?everywhere=maybe", "").fails(400, "invalid_argument")
	laptop.post("/auth/logout?everywhere=false", "").is(204)
	require.Empty(t, laptop.cookies)
	copied.get(mePath).fails(401, "unauthenticated")
	copied.post("/auth/logout", "").fails(401, "unauthenticated")

	tablet.get(mePath).is(200)
	phone.post("/auth/logout?everywhere=true", "").is(204)
	tablet.get(mePath).fails(401, "unauthenticated")
}

func TestCrossSiteWritesAreRefused(t *testing.T) {
	t.Parallel()
	e := startEdge(t, env{"EDGE_PUBLIC_ORIGIN": "https://roster.test:443"})
	c := e.client()
	c.signIn("alice").is(302)
	for _, headers := range [][]string{
		{"Origin", "https://other.test"},
		{"Origin", "null"},
		{"Origin", "http://roster.test"},
		{"Origin", "https://roster.test.other.test"},
		{"Origin", "http://" + e.addr},
		{"Origin", "https://other.test", "Host", "other.test", "X-Forwarded-Host", "other.test", "X-Forwarded-Proto", "https"},
		{"Origin", "https://other.test", "Sec-Fetch-Site", "same-origin"},
		{"Sec-Fetch-Site", "cross-site"},
		{"Sec-Fetch-Site", "same-site"},
	} {
		c.post(policyPath, `{"version":"v1"}`, headers...).fails(403, "cross_site_request")
		c.post("/auth/logout", "", headers...).fails(403, "cross_site_request")
	}
	c.post(policyPath, `{"version":"v1"}`, "Content-Type", "text/plain").fails(400, "invalid_argument")
	require.Empty(t, e.parties.received("AcceptPolicy"))
	c.post(policyPath, `{"version":"v1"}`, "Origin", "https://roster.test", "Sec-Fetch-Site", "same-origin").is(204)
}

func TestPolicyAcceptanceNeedsTheCurrentVersion(t *testing.T) {
	t.Parallel()
	e := startEdge(t, nil)
	c := e.client()
	c.signIn("alice").is(302)
	for _, body := range []string{
		"", "{", "null", "{}", `{"version":""}`, `{"version":1}`, `{"version":"v1","x":"y"}`, `{"version":"v1"}{}`, strings.Repeat("[", 4000),
	} {
		c.post(policyPath, body).fails(400, "invalid_argument")
	}
	c.post(policyPath, `{"version":"v0"}`).fails(409, "conflict")
	require.Empty(t, e.parties.received("AcceptPolicy"))
	c.post(policyPath, "\ufeff { \"version\": \"v1\" }\r\n", "Content-Type", "Application/JSON; charset=utf-8").is(204)

	for code, status := range map[broker.Code]int{broker.Conflict: 409, broker.Unauthenticated: 401, broker.Unavailable: 503} {
		failWith(e.parties.responder, partyv1.AcceptPolicy, code)
		c.post(policyPath, `{"version":"v1"}`).fails(status, string(code))
	}
}
