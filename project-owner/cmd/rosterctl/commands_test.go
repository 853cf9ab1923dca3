package main

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"

	"roster.internal/contracts/broker"
	"roster.internal/contracts/partyv1"
	"roster.internal/contracts/projectv1"
)

func TestASourceIsNamedInAnyFormAndFindsItsInstance(t *testing.T) {
	w, state := newWorld(t), healthy()
	state.status.Sources = nil
	state.serve(w)
	enrolment := &projectv1.Enrolment{Source: source(), Generation: 1}
	reply(w, projectv1.EnrolSource, &projectv1.EnrolSourceResponse{Enrolment: enrolment, Changed: true})
	reply(w, projectv1.WithdrawSource, &projectv1.WithdrawSourceResponse{})

	require.Contains(t, w.says(exitOK, "sources", "enrol", "C1000000-0000-4000-8000-000000000DEF", "--label", "Physics"), "is now enrolled")
	require.True(t, proto.Equal(&projectv1.EnrolSourceRequest{Source: source(), Label: "Physics"}, heard[projectv1.EnrolSourceRequest](w)[0]))
	w.run(exitOK, "sources", "withdraw", "main/"+customer)
	require.True(t, proto.Equal(source(), heard[projectv1.WithdrawSourceRequest](w)[0].GetSource()))
	require.Contains(t, w.says(exitFailed, "sources", "enrol", "Physics"), "not a Waldur customer's UUID")
	require.Equal(t, `{"sources":[]}`, w.says(exitOK, "sources", "--json"))
}

func TestSeveralInstancesAreNotGuessedBetween(t *testing.T) {
	w, state := newWorld(t), healthy()
	state.status.Sources = append(state.status.Sources, &projectv1.SourceStatus{
		Enrolment: &projectv1.Enrolment{Source: &projectv1.Source{Provider: waldur, Instance: "second"}},
	})
	state.serve(w)
	require.Contains(t, w.says(exitFailed, "sources", "withdraw", customer), "give --instance: one of main, second")
}

func TestAProbeNamesThePresentGenerationAndANewReceiptUnlessTold(t *testing.T) {
	w := newWorld(t)
	w.serveProject(readyRecord())
	reply(w, projectv1.ProbeProject, &projectv1.ProbeProjectResponse{Replayed: true})
	w.run(exitOK, "project", "probe", externalID)
	w.run(exitOK, "project", "probe", externalID)
	require.Contains(t, w.says(exitOK, "project", "probe", projectID, "--generation=5", "--receipt", otherID), "replayed")
	w.run(exitUsage, "project", "probe")
	w.run(exitUsage, "project", "probe", projectID, "--all-failed")

	probes := heard[projectv1.ProbeProjectRequest](w)
	require.EqualValues(t, 7, probes[0].GetExpectedGeneration())
	require.NotEqual(t, probes[0].GetReceiptId(), probes[1].GetReceiptId())
	require.True(t, proto.Equal(&projectv1.ProbeProjectRequest{ProjectId: projectID, ExpectedGeneration: 5, ReceiptId: otherID}, probes[2]))
}

func TestProbingAllFailedReadsEveryPageAndCanBeReplayed(t *testing.T) {
	w := newWorld(t)
	handle(w, projectv1.ListFailingProjects, func(request *projectv1.ListFailingProjectsRequest) (*projectv1.ListFailingProjectsResponse, error) {
		record := readyRecord()
		record.Project.ProjectId = pick(request.GetCursor() == "", otherID, projectID)
		return &projectv1.ListFailingProjectsResponse{Items: []*projectv1.ProjectRecord{record}, NextCursor: pick(request.GetCursor() == "", "next", "")}, nil
	})
	handle(w, projectv1.ProbeProject, func(request *projectv1.ProbeProjectRequest) (*projectv1.ProbeProjectResponse, error) {
		if request.GetProjectId() == otherID {
			return nil, broker.Errorf(broker.Conflict, "closed meanwhile")
		}
		return &projectv1.ProbeProjectResponse{}, nil
	})
	for range 2 {
		require.Regexp(t, "closed meanwhile.*scheduled.*1 probe refused", w.says(exitFailed, "project", "probe", "--all-failed", "--receipt", aliceID))
	}
	probes := heard[projectv1.ProbeProjectRequest](w)
	require.NotEqual(t, probes[0].GetReceiptId(), probes[1].GetReceiptId())
	require.Equal(t, probes[1].GetReceiptId(), probes[3].GetReceiptId())
}

func TestClosingNeedsAYes(t *testing.T) {
	w := newWorld(t)
	w.serveProject(readyRecord())
	reply(w, projectv1.CloseProject, &projectv1.CloseProjectResponse{Changed: true})
	for _, w.stdin = range []string{"", "\n", "no\n"} {
		require.Regexp(t, "ends access for 4 people.*nothing was changed", w.says(exitFailed, "project", "close", projectID))
	}
	require.Empty(t, heard[projectv1.CloseProjectRequest](w))

	w.run(exitOK, "project", "close", projectID, "--yes")
	w.stdin = " Yes\r\n"
	w.run(exitOK, "project", "close", projectID)
	require.Len(t, heard[projectv1.CloseProjectRequest](w), 2)
}

func TestHistoryPagesUpToItsLimitWithNames(t *testing.T) {
	w := newWorld(t)
	w.serveProject(readyRecord())
	handle(w, projectv1.ListAccessHistory, func(request *projectv1.ListAccessHistoryRequest) (*projectv1.ListAccessHistoryResponse, error) {
		page := &projectv1.ListAccessHistoryResponse{NextCursor: request.GetCursor() + "x"}
		for range request.GetLimit() {
			page.Items = append(page.Items, &projectv1.AccessChange{
				At: ago(0), Revision: uint64(len(page.NextCursor)), Cause: "read", Lost: []*projectv1.Access{{PartyId: aliceID, Role: "developer"}},
			})
		}
		return page, nil
	})
	require.Contains(t, w.says(exitOK, "project", "history", projectID), "(unavailable)")

	reply(w, partyv1.GetParties, &partyv1.GetPartiesResponse{Parties: []*partyv1.Party{
		{PartyId: aliceID, Eligible: true, Name: &partyv1.Name{AssertedName: new("Alice Archer")}},
	}})
	row := func(page int) string {
		return fmt.Sprintf("2030-05-01T12:00:00Z %d read lost developer %s Alice Archer", page, aliceID)
	}
	require.Contains(t, w.says(exitOK, "project", "history", projectID, "--limit=21"), row(1)+" "+row(2)+" There are older changes")
}

func TestCommandsOnAPersonReachTheRightPartyAndUser(t *testing.T) {
	w := newWorld(t)
	w.servePerson([]*partyv1.PartyRecord{partyRecord(otherID, "subject-2"), partyRecord(aliceID, "subject-1")}, bindingRecord(aliceUser, "established", aliceID))
	reply(w, partyv1.SetSuspended, &partyv1.SetSuspendedResponse{})
	reply(w, partyv1.EndSessions, &partyv1.EndSessionsResponse{})
	reply(w, partyv1.SetBindingRevoked, &partyv1.SetBindingRevokedResponse{})
	for _, command := range [][2]string{{"party", "suspend"}, {"party", "reinstate"}, {"party", "end-sessions"}, {"binding", "revoke"}, {"binding", "lift"}} {
		w.run(exitOK, command[0], command[1], "alice")
		w.run(exitFailed, command[0], command[1], "nobody")
	}

	for i, on := range []bool{true, false} {
		require.True(t, proto.Equal(&partyv1.SetSuspendedRequest{PartyId: aliceID, Suspended: on}, heard[partyv1.SetSuspendedRequest](w)[i]))
		revocation := heard[partyv1.SetBindingRevokedRequest](w)[i]
		require.Equal(t, []any{aliceUser, on}, []any{revocation.GetUser().GetUserId(), revocation.GetRevoked()})
	}
	require.Equal(t, aliceID, heard[partyv1.EndSessionsRequest](w)[0].GetPartyId())
	require.Contains(t, w.says(exitOK, "party", "show", "alice"), aliceUser+" alice main established "+aliceID)
}

func TestNamesakesAreNotGuessedBetween(t *testing.T) {
	w := newWorld(t)
	w.servePerson([]*partyv1.PartyRecord{partyRecord(otherID, "alice"), partyRecord(aliceID, "alice")},
		bindingRecord(aliceUser, "ambiguous", ""), bindingRecord("another", "ambiguous", ""))
	reply(w, partyv1.SetBindingRevoked, &partyv1.SetBindingRevokedResponse{})

	require.Contains(t, w.says(exitFailed, "party", "suspend", "alice"), "could be several Parties")
	require.Contains(t, w.says(exitFailed, "party", "suspend", aliceUser), "bound to no Party")
	require.Contains(t, w.says(exitFailed, "binding", "revoke", "alice"), "names 2 provider users")
	require.Empty(t, heard[partyv1.SetBindingRevokedRequest](w))
	w.run(exitOK, "binding", "revoke", aliceUser)
}
