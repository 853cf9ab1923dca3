package main

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"roster.internal/contracts/projectv1"
)

func TestRequestsThatReachNoOperationGetProblems(t *testing.T) {
	t.Parallel()
	c := startEdge(t, nil).member("alice")
	c.get("/api/v1/nothing").fails(404, "not_found")
	c.get("/assets/missing.js").fails(404, "not_found")
	require.Contains(t, c.post(membersPath, "").fails(405, "method_not_allowed").header.Get("Allow"), "GET")
	c.send("PURGE", membersPath, "").fails(405, "method_not_allowed")
	c.get(mePath, "Host", "a:b:c").fails(400, "invalid_argument")

	c.post(policyPath, strings.Repeat(" ", 5<<10)).fails(413, "too_large")
	c.post(policyPath, strings.Repeat(" ", 1<<20)).fails(413, "too_large")
	c.get(mePath, "Cookie", "other="+strings.Repeat("x", 30<<10)).is(200)
	c.get(mePath, "Cookie", "other="+strings.Repeat("x", 64<<10)).fails(431, "too_large")
}

func TestSurplusRequestsAreShedAndServiceResumes(t *testing.T) {
	t.Parallel()
	e := startEdge(t, env{"EDGE_MAX_IN_FLIGHT": "2"})
	c := e.member("alice")
	arrived, release := hold(e.owner, projectv1.GetProjectMemberDetails, validMembers())
	first, second := c.begin(http.MethodGet, membersPath, ""), c.begin(http.MethodGet, membersPath, "")
	<-arrived
	<-arrived
	c.get(membersPath).fails(503, "unavailable")
	release()
	first().is(200)
	second().is(200)
	c.get(membersPath).is(200)
}

func TestSlowInvitationReadsAndSignInsCannotStarveOtherReads(t *testing.T) {
	t.Parallel()
	e := startEdge(t, env{"EDGE_MAX_IN_FLIGHT": "1"})
	c := e.member("alice")
	arrived, release := hold(e.owner, projectv1.ListProjectInvitations, validInvitations())
	invitations := c.begin(http.MethodGet, invitationsPath, "")
	<-arrived
	redeeming, resume := make(chan struct{}), make(chan struct{})
	e.provider.override("token", func(w http.ResponseWriter, r *http.Request) {
		e.provider.override("token", nil)
		close(redeeming)
		<-resume
		e.provider.ServeHTTP(w, r)
	})
	other := e.client()
	callback := other.begin(http.MethodGet, e.provider.approve(other.get("/auth/login?login_hint=bob").location()), "")
	<-redeeming

	c.get(invitationsPath).fails(503, "unavailable")
	c.get("/auth/login").fails(503, "unavailable")
	c.get(membersPath).is(200)
	release()
	close(resume)
	invitations().is(200)
	callback().is(302)
}

func TestSurplusConnectionsAreToldToRetry(t *testing.T) {
	t.Parallel()
	e := startEdge(t, env{"EDGE_MAX_CONNECTIONS": "1"})
	silent, err := net.Dial("tcp", e.addr)
	require.NoError(t, err)
	e.client().get(mePath).fails(503, "unavailable")
	require.NoError(t, silent.Close())
	require.Eventually(t, func() bool { return e.client().get(mePath).status == 401 }, patience, pollInterval)
}

func TestARequestThatNeverFinishesArrivingIsCutOff(t *testing.T) {
	t.Parallel()
	slow, err := net.Dial("tcp", startEdge(t, nil).addr)
	require.NoError(t, err)
	defer slow.Close()
	_, err = io.WriteString(slow, "GET "+mePath+" HTTP/1.1\r\nHost: roster\r\n")
	require.NoError(t, err)
	answer, err := io.ReadAll(slow)
	require.NoError(t, err)
	require.Contains(t, string(answer), "HTTP/1.1 408")
}

func TestForgedForwardingHeadersDoNotEscapeTheSignInLimit(t *testing.T) {
	t.Parallel()
	e := startEdge(t, env{"EDGE_SIGN_IN_RATE": "4"})
	alice := e.member("alice")
	login := func(n int) answer {
		address := fmt.Sprint("192.0.2.", n)
		return e.client().get("/auth/login", "X-Forwarded-For", address, "X-Real-IP", address, "Forwarded", "for="+address)
	}
	login(1).is(302)
	login(2).is(302)
	login(3).fails(429, "rate_limited")
	e.client().get("/auth/callback").fails(429, "rate_limited")
	alice.get(membersPath).is(200)
	e.clock.Advance(15 * time.Second)
	login(4).is(302)
}

func TestTrustedProxyNamesTheClient(t *testing.T) {
	t.Parallel()
	c := startEdge(t, env{"EDGE_SIGN_IN_RATE": "1", "EDGE_TRUSTED_PROXIES": "10.0.0.0/8, 127.0.0.1"}).client()
	c.get("/auth/login", "X-Forwarded-For", "192.0.2.1").is(302)
	c.get("/auth/login", "X-Forwarded-For", "192.0.2.9, 192.0.2.1, 10.1.1.1").fails(429, "rate_limited")
	c.get("/auth/login", "X-Forwarded-For", "192.0.2.2").is(302)
}

func TestDrainAnswersWhatHasArrived(t *testing.T) {
	t.Parallel()
	e := startEdge(t, nil)
	c := e.member("alice")
	arrived, release := hold(e.owner, projectv1.GetProjectMemberDetails, validMembers())
	underWay := c.begin(http.MethodGet, membersPath, "")
	<-arrived

	stopped := make(chan struct{})
	go func() { e.stop(); close(stopped) }()
	require.Eventually(t, func() bool {
		conn, err := net.Dial("tcp", e.addr)
		if err == nil {
			conn.Close()
		}
		return err != nil
	}, patience, pollInterval)
	release()
	underWay().is(200)
	<-stopped
}
