package main

import (
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/proto"

	"roster.internal/contracts/partyv1"
)

const byUsername = "PARTY_USERNAME_CLAIM=preferred_username"

func TestAUserIsBoundWhicheverSideComesFirst(t *testing.T) {
	s := start(t)
	var cursor uint64

	alice := s.signIn("alice")
	require.Empty(t, s.party(alice).GetBindings())
	resolution := s.resolve("u-alice", "alice")
	require.Equal(t, alice, resolution.GetPartyId())
	require.True(t, proto.Equal(resolution.GetBinding(), s.party(alice).GetBindings()[0]))
	require.Empty(t, s.changes(&cursor), "a first resolution is no change")

	require.Nil(t, s.resolve("u-bob", "bob").GetBinding())
	bob := s.signIn("bob")
	require.Len(t, s.party(bob).GetBindings(), 1)
	require.Equal(t, []string{"u-bob"}, s.changes(&cursor))
	require.Equal(t, bob, s.resolve("u-bob", "bob").GetPartyId())
	require.Empty(t, s.changes(&cursor))
}

func TestOnlyTheTrustedIssuersExactClaimBinds(t *testing.T) {
	s := start(t, byUsername)
	s.signIn("alice", "preferred_username", "Alice", "name", "alice", "email", "alice")
	s.signIn("padded", "preferred_username", "alice ")
	s.signIn("no-claim")
	call(s, partyv1.SignIn, s.edge, &partyv1.SignInRequest{
		Issuer: "https://other.example.org", Subject: "alice", Claims: map[string]string{"preferred_username": "alice"},
	})
	require.Empty(t, s.resolve("u1", "alice").GetPartyId())
	require.Empty(t, s.resolve("u2", "").GetPartyId())
	require.Equal(t, "unmatched", s.state("u1"))

	summary := call(s, partyv1.GetBindingSummary, s.operator, &partyv1.GetBindingSummaryRequest{})
	require.True(t, proto.Equal(&partyv1.GetBindingSummaryResponse{
		TrustedIssuer: issuer, UsernameClaim: "preferred_username", Parties: 4, PartiesOfOtherIssuers: 1, Users: map[string]uint32{"unmatched": 2},
	}, summary), "%v", summary)
}

func TestARenameKeepsTheBindingAndANamesakeInheritsNothing(t *testing.T) {
	s := start(t)
	alice := s.signIn("alice")
	before := s.resolve("old", "alice")

	require.True(t, proto.Equal(before, s.resolve("old", "alicia")))
	require.Empty(t, s.party(s.signIn("alicia")).GetBindings())
	require.Empty(t, s.resolve("new", "alice").GetPartyId())
	require.Equal(t, "ambiguous", s.state("new"))
	require.Len(t, s.party(alice).GetBindings(), 1)

	s.setRevoked("old", true)
	require.Equal(t, alice, s.resolve("new", "alice").GetPartyId(), "the operator has decided")
}

func TestNamesakesOfOneInstanceBindNothingUntilOneIsRenamed(t *testing.T) {
	s := start(t)
	alice := s.signIn("alice")
	for _, resolution := range call(s, partyv1.ResolveBindings, s.worker, reports("u1", "alice", "u2", "alice")).GetResolutions() {
		require.Empty(t, resolution.GetPartyId())
	}

	elsewhere := reports("u1", "alice")
	elsewhere.Instance = "another"
	require.Equal(t, alice, call(s, partyv1.ResolveBindings, s.worker, elsewhere).GetResolutions()[0].GetPartyId())

	resolutions := call(s, partyv1.ResolveBindings, s.worker, reports("u1", "alice", "u2", "someone")).GetResolutions()
	require.Equal(t, alice, resolutions[0].GetPartyId())
	require.Len(t, s.party(alice).GetBindings(), 2)
	require.Equal(t, []string{"u1"}, s.changes(new(uint64)))
}

func TestTwoPartiesWithOneClaimBindNothingUntilOneIsSuspended(t *testing.T) {
	s := start(t, byUsername)
	first := s.signIn("s1", "preferred_username", "alice")
	require.Equal(t, first, s.resolve("u1", "alice").GetPartyId())
	s.setSuspended(first, true)

	second := s.signIn("s2", "preferred_username", "alice")
	require.Equal(t, "ambiguous", s.state("u1"), "a second account is no way round a suspension")
	require.Empty(t, s.party(first).GetBindings())
	require.Empty(t, s.party(second).GetBindings())
	require.Len(t, s.find("alice").GetParties(), 2)

	s.setSuspended(first, true)
	s.signIn("s1", "preferred_username", "alice")
	require.Equal(t, second, s.resolve("u1", "alice").GetPartyId())
}

func TestAnAbsentClaimUnbindsNobody(t *testing.T) {
	s := start(t, byUsername)
	id := s.signIn("s1", "preferred_username", "alice")
	s.resolve("u1", "alice")
	s.signIn("s1")
	require.Equal(t, id, s.resolve("u1", "alice").GetPartyId())
}

func TestAChangedClaimGivesUpTheOldUsername(t *testing.T) {
	s := start(t, byUsername)
	id := s.signIn("s1", "preferred_username", "alice")
	before := s.resolve("u1", "alice")
	s.resolve("u2", "bob")

	s.signIn("s1", "preferred_username", "bob")
	require.Equal(t, "unmatched", s.state("u1"))
	require.Equal(t, id, s.resolve("u2", "bob").GetPartyId())
	require.ElementsMatch(t, []string{"u1", "u2"}, s.changes(new(uint64)))

	s.signIn("s1", "preferred_username", "alice")
	require.Greater(t, s.resolve("u1", "alice").GetBinding().GetRevision(), before.GetBinding().GetRevision())

	s.resolve("u1", "alicia")
	s.signIn("s1", "preferred_username", "alicia")
	require.Equal(t, id, s.resolve("u1", "alicia").GetPartyId(), "renamed on both sides")
}

func TestARevokedBindingStaysSoUntilLifted(t *testing.T) {
	s := start(t)
	alice := s.signIn("alice")
	before := s.resolve("u1", "alice").GetBinding()
	require.Len(t, s.party(alice).GetBindings(), 1)
	var cursor uint64

	revoked := s.setRevoked("u1", true)
	require.Equal(t, alice, revoked.GetPartyId())
	require.Empty(t, s.party(alice).GetBindings())
	require.Equal(t, []string{"u1"}, s.changes(&cursor))

	s.signIn("alice")
	s.resolve("u1", "renamed")
	require.Nil(t, s.resolve("u1", "alice").GetBinding())
	require.True(t, proto.Equal(revoked, s.setRevoked("u1", true)))
	require.Empty(t, s.changes(&cursor))

	require.Equal(t, "established", s.setRevoked("u1", false).GetState())
	after := s.party(alice).GetBindings()[0]
	require.Equal(t, before.GetBindingId(), after.GetBindingId())
	require.Greater(t, after.GetRevision(), revoked.GetRevision())
	require.Equal(t, []string{"u1"}, s.changes(&cursor))
}

func TestTheBindingsVersionIsNewAfterEachChangeOfABindingAndNoOther(t *testing.T) {
	s := start(t)
	version := func() uint64 {
		// The first reply after a change may give no version.
		call(s, partyv1.GetParties, s.owner, &partyv1.GetPartiesRequest{})
		return call(s, partyv1.GetParties, s.owner, &partyv1.GetPartiesRequest{}).GetBindingsVersion()
	}
	id := s.signIn("alice")
	used := []uint64{0, version()}
	for i, change := range []func(){
		func() { s.resolve("u1", "alice") },
		func() { s.setRevoked("u1", true) },
		func() { s.setRevoked("u1", false) },
		func() {
			_, err := s.database().Exec(t.Context(), `UPDATE provider_users SET revision = revision + 1`)
			require.NoError(t, err)
		},
	} {
		change()
		require.NotContains(t, used[1:], call(s, partyv1.GetParties, s.owner, &partyv1.GetPartiesRequest{}).GetBindingsVersion(), i)
		require.NotContains(t, used, version(), i)
		used = append(used, version())
	}

	s.signIn("alice", "name", "Alice")
	s.resolve("u1", "alice")
	s.setSuspended(id, true)
	require.Equal(t, used[len(used)-1], version())
}

func TestAnotherTrustedIssuerEndsTheOldBindings(t *testing.T) {
	s := start(t)
	old := s.signIn("alice")
	s.resolve("u1", "alice")
	const next = "https://next.example.org/"
	successor := call(s, partyv1.SignIn, s.edge, &partyv1.SignInRequest{Issuer: next, Subject: "alice"}).GetParty().GetPartyId()

	s.restart("PARTY_TRUSTED_ISSUER=" + next)
	require.Empty(t, s.party(old).GetBindings())
	require.Equal(t, successor, s.resolve("u1", "alice").GetPartyId())
	require.Equal(t, []string{"u1"}, s.changes(new(uint64)))
}

func TestResolvingKnownUsersNeedsNoLockAndWritesNothing(t *testing.T) {
	s := start(t)
	alice := s.signIn("alice")
	s.resolve("u1", "alice")
	s.resolve("u2", "bob")

	tx, err := s.database().Begin(t.Context())
	require.NoError(t, err)
	_, err = tx.Exec(t.Context(), `LOCK matching, provider_users, parties IN EXCLUSIVE MODE`)
	require.NoError(t, err)
	require.Equal(t, alice, call(s, partyv1.ResolveBindings, s.worker, reports("u1", "alice", "u2", "bob")).GetResolutions()[0].GetPartyId())
	require.Empty(t, call(s, partyv1.ResolveBindings, s.worker, &partyv1.ResolveBindingsRequest{}).GetResolutions())
}

func TestFirstSignInsRacingFirstReportsNeverMissEachOther(t *testing.T) {
	s := start(t)
	s.replica()
	const people = 200

	var racers errgroup.Group
	racers.SetLimit(16)
	resolved := make([]bool, people)
	done := make(chan error)
	go func() {
		for i := range people {
			name := fmt.Sprint("user", i)
			racers.Go(func() error {
				_, err := partyv1.SignIn.Call(t.Context(), s.edge, &partyv1.SignInRequest{Issuer: issuer, Subject: name})
				return err
			})
			racers.Go(func() error {
				response, err := partyv1.ResolveBindings.Call(t.Context(), s.worker, reports(name, name))
				resolved[i] = err == nil && response.GetResolutions()[0].GetPartyId() != ""
				return err
			})
		}
		done <- racers.Wait()
	}()

	// The feed is read during the race: a change that committed behind the cursor would be lost.
	var (
		cursor uint64
		heard  []string
	)
	for racing := true; racing; {
		select {
		case err := <-done:
			require.NoError(t, err)
			racing = false
		default:
		}
		heard = append(heard, s.changes(&cursor)...)
	}

	var late []string
	for i, atOnce := range resolved {
		if !atOnce {
			late = append(late, fmt.Sprint("user", i))
		}
	}
	require.ElementsMatch(t, late, heard)
	summary := call(s, partyv1.GetBindingSummary, s.operator, &partyv1.GetBindingSummaryRequest{})
	require.Equal(t, map[string]uint32{"established": people}, summary.GetUsers())
	require.EqualValues(t, people, summary.GetPartiesWithBinding())
}

func TestTheFeedHoldsEachUsersLatestChangeInOrder(t *testing.T) {
	s := start(t)
	for _, id := range []string{"u1", "u2", "u3"} {
		s.resolve(id, id)
		s.setRevoked(id, true)
	}
	s.setRevoked("u1", false)
	for _, cursor := range []uint64{0, 1 << 40, math.MaxUint64} {
		require.Equal(t, []string{"u2", "u3", "u1"}, s.changes(&cursor))
		require.Empty(t, s.changes(&cursor))
		require.EqualValues(t, 4, cursor)
	}
}

func TestTheFeedComesInPages(t *testing.T) {
	s := start(t, "PARTY_TRUSTED_ISSUER=https://other.example.org")
	s.signIn("alice")
	var reporters errgroup.Group
	reporters.SetLimit(64)
	for i := range partyv1.MaxBatch + 5 {
		reporters.Go(func() error {
			request := reports("u1", "alice")
			request.Instance = fmt.Sprint("instance", i)
			_, err := partyv1.ResolveBindings.Call(t.Context(), s.worker, request)
			return err
		})
	}
	require.NoError(t, reporters.Wait())
	s.restart()

	var cursor uint64
	require.Len(t, s.changes(&cursor), partyv1.MaxBatch)
	require.Len(t, s.changes(&cursor), 5)
	require.Empty(t, s.changes(&cursor))
}

func TestAPersonIsFoundByAnyOfTheirNames(t *testing.T) {
	s := start(t, byUsername)
	id := s.signIn("subject-1", "preferred_username", "alice", "name", "Alice Archer")
	s.signIn("subject-2", "preferred_username", "bob")
	s.resolve("u1", "alice")
	s.resolve("u1", "alicia")

	for _, query := range []string{id, "subject-1", "alice", "alicia", "u1"} {
		found := s.find(query)
		require.Len(t, found.GetParties(), 1, query)
		require.True(t, proto.Equal(s.party(id), found.GetParties()[0].GetParty()), query)
		require.Equal(t, "subject-1", found.GetParties()[0].GetSubject())
		require.Len(t, found.GetBindings(), 1, query)
		require.Equal(t, "alicia", found.GetBindings()[0].GetUsername())
	}
	require.True(t, proto.Equal(&partyv1.FindPersonResponse{}, s.find("Alice Archer")))
}
