package main

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/proto"

	"roster.internal/contracts/broker"
	"roster.internal/contracts/partyv1"
)

func TestASignInThatChangesNothingAdvancesNothing(t *testing.T) {
	s := start(t)
	id := s.signIn("alice", "name", "Alice")
	before := s.party(id)
	require.True(t, proto.Equal(&partyv1.Party{
		PartyId: id, Revision: 1, AuthVersion: 1, Eligible: true, Name: &partyv1.Name{AssertedName: new("Alice"), Revision: 1},
	}, before), "%v", before)

	s.restart()
	require.Equal(t, id, s.signIn("alice", "name", "Alice", "nonce", "another"))
	require.True(t, proto.Equal(before, s.party(id)))
}

func TestSimultaneousFirstSignInsMakeOneParty(t *testing.T) {
	s := start(t)
	s.replica()
	ids := make([]string, 32)
	var browsers errgroup.Group
	for i := range ids {
		browsers.Go(func() error {
			response, err := partyv1.SignIn.Call(t.Context(), s.edge, &partyv1.SignInRequest{Issuer: issuer, Subject: "alice"})
			ids[i] = response.GetParty().GetPartyId()
			return err
		})
	}
	require.NoError(t, browsers.Wait())
	require.Len(t, slices.Compact(ids), 1)
}

func TestTheNameComesOnlyFromACurrentProjection(t *testing.T) {
	s := start(t)
	id := s.signIn("alice", "given_name", "Alice", "preferred_username", "alice", "email", "alice@example.org")
	require.True(t, proto.Equal(&partyv1.Name{Revision: 1}, s.party(id).GetName()))

	s.signIn("alice", "name", "Alice\x00 Archer")
	require.True(t, proto.Equal(&partyv1.Name{AssertedName: new("Alice Archer"), Revision: 2}, s.party(id).GetName()))

	for _, state := range []string{"pending", "superseded"} {
		before := s.party(id).GetName().GetRevision()
		call(s, partyv1.SetProjectionState, s.operator, &partyv1.SetProjectionStateRequest{PartyId: id, State: state})
		require.Nil(t, s.party(id).GetName())
		s.signIn("alice", "name", "Alice Archer")
		require.Greater(t, s.party(id).GetName().GetRevision(), before)
	}

	s.setSuspended(id, true)
	require.Nil(t, s.party(id).GetName())
}

func TestEndingSessionsAndSuspensionAdvanceTheAuthVersion(t *testing.T) {
	s := start(t)
	id := s.signIn("alice")
	require.EqualValues(t, 2, call(s, partyv1.EndSessions, s.edge, &partyv1.EndSessionsRequest{PartyId: id}).GetParty().GetAuthVersion())

	suspended := s.setSuspended(id, true)
	require.EqualValues(t, 3, suspended.GetAuthVersion())
	require.True(t, proto.Equal(suspended, s.setSuspended(id, true)))
	require.False(t, call(s, partyv1.SignIn, s.edge, &partyv1.SignInRequest{Issuer: issuer, Subject: "alice"}).GetParty().GetEligible())

	s.setSuspended(id, false)
	require.True(t, proto.Equal(&partyv1.Party{PartyId: id, Revision: 4, AuthVersion: 3, Eligible: true, Name: &partyv1.Name{Revision: 1}}, s.party(id)))
}

func TestOnlyACurrentPartyAcceptsOnlyTheCurrentPolicy(t *testing.T) {
	s := start(t)
	id := s.signIn("alice")
	accept := func(id string, authVersion uint64, version string) broker.Code {
		return codeOf(s, partyv1.AcceptPolicy, s.edge, &partyv1.AcceptPolicyRequest{PartyId: id, AuthVersion: authVersion, Version: version})
	}
	require.Equal(t, broker.Conflict, accept(id, 1, "0"))
	require.Equal(t, broker.Unauthenticated, accept(id, math.MaxUint64, "1"))
	require.Equal(t, broker.Unauthenticated, accept(nobody, 1, "1"))
	require.False(t, s.party(id).GetPolicyAccepted())

	require.Empty(t, accept(id, 1, "1"))
	require.True(t, s.party(id).GetPolicyAccepted())

	s.restart("PARTY_POLICY_VERSION=2")
	response := call(s, partyv1.GetParties, s.edge, &partyv1.GetPartiesRequest{PartyIds: []string{id}, WithPolicy: true})
	require.False(t, response.GetParties()[0].GetPolicyAccepted())
	require.True(t, proto.Equal(&partyv1.Policy{Version: "2", Url: "https://example.org/policy"}, response.GetPolicy()))
	require.Equal(t, broker.Unauthenticated, accept(id, s.setSuspended(id, true).GetAuthVersion(), "2"))
}

func TestPartiesComeInOrderWithOnlyWhatWasAskedFor(t *testing.T) {
	s := start(t)
	alice, bob := s.signIn("alice", "name", "Alice"), s.signIn("bob")
	ofAlice, ofBob := s.resolve("u1", "alice").GetBinding(), s.resolve("u2", "bob").GetBinding()
	request := &partyv1.GetPartiesRequest{PartyIds: []string{bob, nobody, alice, bob}}
	reply := func() *partyv1.GetPartiesResponse {
		reply := call(s, partyv1.GetParties, s.owner, request)
		reply.BindingsVersion = 0
		return reply
	}
	want := &partyv1.GetPartiesResponse{Parties: []*partyv1.Party{
		{PartyId: bob, Revision: 1, AuthVersion: 1, Eligible: true},
		{PartyId: nobody},
		{PartyId: alice, Revision: 1, AuthVersion: 1, Eligible: true},
		{PartyId: bob, Revision: 1, AuthVersion: 1, Eligible: true},
	}}
	require.True(t, proto.Equal(want, reply()))

	request.WithBindings = true
	for i, binding := range map[int]*partyv1.Binding{0: ofBob, 2: ofAlice, 3: ofBob} {
		want.Parties[i].Bindings = []*partyv1.Binding{binding}
	}
	require.True(t, proto.Equal(want, reply()))
}

func TestEveryReplicaSeesAChangeAtOnce(t *testing.T) {
	s := start(t)
	s.replica()
	id := s.signIn("alice")
	s.resolve("u1", "alice")
	for round := range 40 {
		off := round%2 == 0
		s.setRevoked("u1", off)
		for range 4 {
			require.Equal(t, off, len(s.party(id).GetBindings()) == 0)
		}
		s.setSuspended(id, off)
		for range 4 {
			require.Equal(t, off, !s.party(id).GetEligible())
		}
	}
}

func TestALostDatabaseIsUnavailableNotAnAnswerFromMemory(t *testing.T) {
	s := start(t)
	request := &partyv1.GetPartiesRequest{PartyIds: []string{s.signIn("alice")}}
	call(s, partyv1.GetParties, s.owner, request)

	db := s.database()
	_, err := db.Exec(t.Context(), `ALTER TABLE parties RENAME TO gone_parties; ALTER TABLE provider_users RENAME TO gone_users`)
	require.NoError(t, err)
	require.Equal(t, broker.Unavailable, codeOf(s, partyv1.GetParties, s.owner, request))
	require.Equal(t, broker.Unavailable, codeOf(s, partyv1.ResolveBindings, s.worker, &partyv1.ResolveBindingsRequest{}))

	_, err = db.Exec(t.Context(), `ALTER TABLE gone_parties RENAME TO parties`)
	require.NoError(t, err)
	_, err = db.Exec(t.Context(), `ALTER TABLE gone_users RENAME TO provider_users`)
	require.NoError(t, err)
	require.True(t, call(s, partyv1.GetParties, s.owner, request).GetParties()[0].GetEligible())
}

func TestCallersHaveOnlyTheirGrants(t *testing.T) {
	s := start(t, "PARTY_GRANTS= Portal = findperson")
	for caller, want := range map[string][]string{
		broker.OwnerCaller:    {"GetParties", "ListBindingChanges"},
		broker.WorkerCaller:   {"ResolveBindings"},
		broker.EdgeCaller:     {"SignIn", "GetParties", "AcceptPolicy", "EndSessions"},
		broker.OperatorCaller: {"GetParties", "EndSessions", "SetSuspended", "SetProjectionState", "SetBindingRevoked", "FindPerson", "GetBindingSummary"},
		stranger:              {"FindPerson"},
	} {
		var granted []string
		conn := s.nats.Conn(t, caller)
		messages := partyv1.File_roster_party_v1_party_proto.Messages()
		for i := range messages.Len() {
			if operation, ok := strings.CutSuffix(string(messages.Get(i).Name()), "Request"); ok {
				reply, err := conn.RequestWithContext(t.Context(), fmt.Sprintf("%s.%s.%s", broker.PartyService, operation, caller), nil)
				require.NoError(t, err, operation)
				if broker.Code(reply.Header.Get(broker.ErrorHeader)) != broker.Forbidden {
					granted = append(granted, operation)
				}
			}
		}
		require.ElementsMatch(t, want, granted, caller)
	}
}

func TestBadInputIsRefusedAndChangesNothing(t *testing.T) {
	s := start(t)
	long := strings.Repeat("x", 1025)
	manyClaims := map[string]string{}
	for i := range 65 {
		manyClaims[fmt.Sprint(i)] = "x"
	}
	signIn := func(subject string, claims map[string]string) broker.Code {
		return codeOf(s, partyv1.SignIn, s.edge, &partyv1.SignInRequest{Issuer: issuer, Subject: subject, Claims: claims})
	}
	get := func(ids ...string) broker.Code {
		return codeOf(s, partyv1.GetParties, s.owner, &partyv1.GetPartiesRequest{PartyIds: ids})
	}
	resolve := func(users ...string) broker.Code {
		return codeOf(s, partyv1.ResolveBindings, s.worker, reports(users...))
	}

	for name, code := range map[string]broker.Code{
		"no subject":         signIn("", nil),
		"NUL in the subject": signIn("a\x00", nil),
		"long subject":       signIn(long, nil),
		"long claim":         signIn("a", map[string]string{"name": long}),
		"too many claims":    signIn("a", manyClaims),
		"malformed id":       get(nobody, "alice"),
		"an id in bad bytes": get("\xff" + nobody + "\xff"),
		"too many ids":       get(slices.Repeat([]string{nobody}, partyv1.MaxBatch+1)...),
		"a user twice":       resolve("u1", "a", "u1", "b"),
		"no user id":         resolve("u1", "a", "", "b"),
		"NUL in a username":  resolve("u1", "a\x00"),
		"a name not UTF-8":   resolve("u1", "a\xff"),
		"an id not UTF-8":    resolve("u\xff", "a"),
		"long username":      resolve("u1", long),
		"unknown state":      codeOf(s, partyv1.SetProjectionState, s.operator, &partyv1.SetProjectionStateRequest{PartyId: nobody, State: "current"}),
		"no user to revoke":  codeOf(s, partyv1.SetBindingRevoked, s.operator, &partyv1.SetBindingRevokedRequest{}),
	} {
		require.Equal(t, broker.InvalidArgument, code, name)
	}
	require.Equal(t, broker.NotFound, codeOf(s, partyv1.EndSessions, s.edge, &partyv1.EndSessionsRequest{PartyId: nobody}))
	require.Equal(t, broker.NotFound, codeOf(s, partyv1.SetSuspended, s.operator, &partyv1.SetSuspendedRequest{PartyId: nobody, Suspended: true}))
	require.Equal(t, broker.NotFound, codeOf(s, partyv1.SetBindingRevoked, s.operator, &partyv1.SetBindingRevokedRequest{
		User: &partyv1.UserReference{Provider: provider, Instance: instance, UserId: "u1"}, Revoked: true,
	}))

	summary := call(s, partyv1.GetBindingSummary, s.operator, &partyv1.GetBindingSummaryRequest{})
	require.Zero(t, summary.GetParties())
	require.Empty(t, summary.GetUsers())
}
