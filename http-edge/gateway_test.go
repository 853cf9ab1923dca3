package main

import (
	"encoding/json"
	"maps"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	"github.com/stretchr/testify/require"

	"roster.internal/contracts/assertion"
	"roster.internal/contracts/broker"
	"roster.internal/contracts/httpapi/conformance"
	"roster.internal/contracts/partyv1"
	"roster.internal/contracts/projectv1"
)

const audience = "https://roster.test"

var membersRequest = assertion.Request{Audience: audience, Operation: assertion.GetProjectMembers, ProjectID: projectID}

// testGateway acts for alice, who has accepted the policy.
type testGateway struct {
	*world
	key      jose.JSONWebKey
	keysFile string
}

func newGateway(w *world) *testGateway {
	key, err := assertion.GenerateKey("assistant")
	require.NoError(w.t, err)
	set, err := json.Marshal(jose.JSONWebKeySet{Keys: []jose.JSONWebKey{key.Public()}})
	require.NoError(w.t, err)
	w.parties.change(partyID("alice"), func(party *partyv1.Party) { party.PolicyAccepted = true })
	return &testGateway{world: w, key: key, keysFile: writeFile(w.t, set)}
}

// start runs an edge that has the gateway enrolled. It is ready a second after its ledger began.
func (g *testGateway) start(overrides env) *edge {
	settings := env{"EDGE_GATEWAY_KEYS_FILE": g.keysFile, "EDGE_PUBLIC_ORIGIN": audience}
	maps.Copy(settings, overrides)
	e := g.launch(settings)
	require.Eventually(g.t, func() bool { return len(g.keys("edge:ledger")) == 1 }, patience, pollInterval)
	g.clock.Advance(time.Second)
	e.awaitReady()
	return e
}

func (g *testGateway) bearer(request assertion.Request) []string {
	return g.bearerAt(request, g.clock.Now())
}

func (g *testGateway) bearerAt(request assertion.Request, at time.Time) []string {
	minter, err := assertion.NewMinter(g.key)
	require.NoError(g.t, err)
	token, err := minter.Mint(assertion.Party{ID: partyID("alice"), AuthVersion: 1}, request, at)
	require.NoError(g.t, err)
	return []string{"Authorization", "Bearer " + g.secret(token)}
}

func TestAssertionOpensExactlyTheOperationThatTheDocumentNames(t *testing.T) {
	t.Parallel()
	g := newGateway(newWorld(t))
	c := g.start(nil).client()
	contract, err := conformance.Document()
	require.NoError(t, err)
	for _, minted := range projectReadPaths {
		item := contract.Paths.Value(strings.Replace(minted, projectID, "{projectId}", 1))
		request := assertion.Request{Audience: audience, Operation: assertion.Operation(item.Get.OperationID)}
		if minted != listPath {
			request.ProjectID = projectID
		}
		for _, path := range append([]string{mePath}, projectReadPaths...) {
			if got := c.get(path, g.bearer(request)...); path == minted {
				got.is(200)
			} else {
				got.fails(401, "unauthenticated")
			}
		}
		c.post(policyPath, `{"version":"v1"}`, g.bearer(request)...).fails(401, "unauthenticated")
	}
	require.Equal(t, partyID("alice"), lastRequest(g.owner, projectv1.GetProjectMemberDetails).PartyId)
}

func TestBadAssertionIs401EvenBesideASession(t *testing.T) {
	t.Parallel()
	g := newGateway(newWorld(t))
	c := g.start(nil).member("alice")
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.EdDSA, Key: g.key}, new(jose.SignerOptions).WithType(assertion.Type))
	require.NoError(t, err)
	now := g.clock.Now()
	longLived, err := jwt.Signed(signer).Claims(object{
		"iss": "assistant", "sub": partyID("alice"), "aud": audience, "jti": "long", "iat": now.Unix(), "exp": now.Unix() + 3600,
		"operation": "getProjectMembers", "project_id": projectID, "auth_version": 1,
	}).Serialize()
	require.NoError(t, err)

	for reason, headers := range map[string][]string{
		"another Project":  g.bearer(assertion.Request{Audience: audience, Operation: assertion.GetProjectMembers, ProjectID: otherProjectID}),
		"another audience": g.bearer(assertion.Request{Audience: "https://other.test", Operation: assertion.GetProjectMembers, ProjectID: projectID}),
		"expired":          g.bearerAt(membersRequest, now.Add(-30*time.Second)),
		"not valid yet":    g.bearerAt(membersRequest, now.Add(time.Minute)),
		"60 seconds":       {"Authorization", "Bearer " + longLived},
		"enrolled key":     newGateway(g.world).bearer(membersRequest),
		"not a JWT":        {"Authorization", "bearer " + g.nats.Password(broker.OperatorCaller)},
	} {
		require.Contains(t, c.get(membersPath, headers...).fails(401, "unauthenticated").body, reason)
	}
	require.Empty(t, g.owner.received("GetProjectMemberDetails"))
	c.get(membersPath, "Authorization", "Basic c3RhZ2luZzpwcm94eQ==").is(200) // That of a proxy in front.
}

func TestNoGatewayIsEnrolledByDefault(t *testing.T) {
	t.Parallel()
	e := startEdge(t, env{"EDGE_PUBLIC_ORIGIN": audience})
	e.client().get(membersPath, newGateway(e.world).bearer(membersRequest)...).fails(401, "unauthenticated")
}

func TestPartyAndOwnerChecksApplyToAssertions(t *testing.T) {
	t.Parallel()
	g := newGateway(newWorld(t))
	c := g.start(nil).client()
	failWith(g.owner, projectv1.GetProjectMemberDetails, broker.Denied)
	c.get(membersPath, g.bearer(membersRequest)...).fails(404, "not_found")
	g.parties.change(partyID("alice"), func(party *partyv1.Party) { party.PolicyAccepted = false })
	c.get(membersPath, g.bearer(membersRequest)...).fails(401, "policy_acceptance_required")
	g.parties.change(partyID("alice"), revoke)
	c.get(membersPath, g.bearer(membersRequest)...).fails(401, "unauthenticated")
}

func TestAssertionWorksOnceAcrossRacingReplicas(t *testing.T) {
	t.Parallel()
	g := newGateway(newWorld(t))
	replicas := []*edge{g.start(nil), g.start(nil)}
	headers := g.bearer(membersRequest)
	var racing []func() answer
	for i := range 8 {
		racing = append(racing, replicas[i%2].client().begin(http.MethodGet, membersPath, "", headers...))
	}
	statuses := map[int]int{}
	for _, wait := range racing {
		statuses[wait().status]++
	}
	require.Equal(t, map[int]int{200: 1, 401: 7}, statuses)
}

func TestAssertionCannotBeReplayedAfterValkeyLosesItsRecord(t *testing.T) {
	t.Parallel()
	for name, lose := range map[string]func(*world){
		"all data": func(w *world) { w.command("FLUSHDB") },
		"restart from an older snapshot": func(w *world) {
			w.command(append([]string{"DEL"}, w.keys("edge:spent:*")...)...)
			w.command("HSET", "edge:ledger", "run", "the run before")
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := newGateway(newWorld(t))
			c := g.start(nil).client()
			// The gateway's clock is ahead, so the edge waits for it.
			headers := g.bearerAt(membersRequest, g.clock.Now().Add(assertion.MaxSkew))
			first := c.begin(http.MethodGet, membersPath, "", headers...)
			require.NoError(t, g.clock.BlockUntilContext(t.Context(), 1))
			g.clock.Advance(assertion.MaxSkew)
			first().is(200)

			lose(g.world)
			c.get(membersPath, headers...).fails(503, "unavailable")
			g.clock.Advance(time.Second)
			c.get(membersPath, headers...).fails(401, "unauthenticated")
			c.get(membersPath, g.bearer(membersRequest)...).is(200)
		})
	}
}
