package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"roster.internal/contracts/broker"
	"roster.internal/contracts/partyv1"
	"roster.internal/contracts/projectv1"
)

func partyRecord(id, subject string) *partyv1.PartyRecord {
	return &partyv1.PartyRecord{Party: &partyv1.Party{PartyId: id, Eligible: true}, Subject: subject}
}

func bindingRecord(userID, state, partyID string) *partyv1.BindingRecord {
	return &partyv1.BindingRecord{
		User: &partyv1.UserReference{Provider: waldur, Instance: "main", UserId: userID}, Username: "alice", State: state, PartyId: partyID, Revision: 2,
	}
}

// servePerson answers FindPerson for the exact names only.
func (w *world) servePerson(parties []*partyv1.PartyRecord, bindings ...*partyv1.BindingRecord) {
	handle(w, partyv1.FindPerson, func(request *partyv1.FindPersonRequest) (*partyv1.FindPersonResponse, error) {
		switch request.GetQuery() {
		case "alice", "subject-1", aliceID, aliceUser:
			return &partyv1.FindPersonResponse{Parties: parties, Bindings: bindings}, nil
		}
		return &partyv1.FindPersonResponse{}, nil
	})
}

func TestExplainFindsTheDeepestCause(t *testing.T) {
	withdrawn, corrupt, importing := readyRecord(), readyRecord(), staleRecord("pending", "")
	withdrawn.Authority.Withdrawn, corrupt.Corrupt, importing.Project.Revision = true, true, 0

	for _, c := range []struct {
		verdict, code string
		record        *projectv1.ProjectRecord
		// outcome is the owner's reason or error code. It is empty for someone who has not signed in.
		outcome, binding string
		inTeam           bool
	}{
		{"ALLOWED", "granted", readyRecord(), "granted", "established", true},
		{"REFUSED", "role_lacks_capability", readyRecord(), "role_lacks_capability", "established", true},
		{"REFUSED", "role_unsupported", readyRecord(), "role_unsupported", "established", true},
		{"REFUSED", "party_ineligible", readyRecord(), "party_ineligible", "established", true},
		{"REFUSED", "not_a_member", readyRecord(), "not_a_member", "established", false},
		{"REFUSED", "not_a_member", readyRecord(), "", "unmatched", false},
		{"REFUSED", "never_signed_in", readyRecord(), "", "unmatched", true},
		{"REFUSED", "binding_changed", readyRecord(), "not_a_member", "established", true},
		{"REFUSED", "binding_ambiguous", readyRecord(), "not_a_member", "ambiguous", true},
		{"REFUSED", "binding_revoked", readyRecord(), "not_a_member", "revoked", true},
		{"REFUSED", "binding_revoked", readyRecord(), "binding_changed", "revoked", true},
		{"REFUSED", "no_provider_user", readyRecord(), "not_a_member", "", false},
		{"REFUSED", "party_unknown", readyRecord(), "", "", false},
		{"REFUSED", "project_withdrawn", withdrawn, "", "unmatched", true},
		{"UNANSWERED", "foreign_scope", staleRecord("failed", "foreign_scope"), "stale_authority", "established", true},
		{"UNANSWERED", "expired", staleRecord("expired", ""), "", "unmatched", true},
		{"UNANSWERED", "importing", importing, "not_found", "established", false},
		{"UNANSWERED", "corrupt", corrupt, "unavailable", "established", true},
		{"UNANSWERED", "unavailable", readyRecord(), "unavailable", "established", true},
	} {
		t.Run(c.code, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			var (
				parties  []*partyv1.PartyRecord
				bindings []*partyv1.BindingRecord
				response = &projectv1.ExplainDecisionResponse{Record: c.record}
			)
			if c.outcome != "" {
				parties = append(parties, partyRecord(aliceID, "alice"))
				response.Outcome = &projectv1.ExplainDecisionResponse_Decision{
					Decision: &projectv1.CheckProjectCapabilityResponse{Allowed: c.outcome == "granted", Reason: c.outcome},
				}
				if c.verdict == "UNANSWERED" {
					response.Outcome = &projectv1.ExplainDecisionResponse_Error{Error: broker.Errorf(broker.Code(c.outcome), "").Proto()}
				}
			}
			if c.binding != "" {
				bindings = append(bindings, bindingRecord(aliceUser, c.binding, ""))
			}
			if c.inTeam {
				response.Rows = []*projectv1.ExplainedRow{{UserId: aliceUser, Role: "developer"}}
			}
			w.serveProject(c.record)
			w.servePerson(parties, bindings...)
			reply(w, projectv1.ExplainDecision, response)

			said := w.says(exitOK, "explain", projectID, "alice")
			require.True(t, strings.HasPrefix(said, c.verdict+": project.view for alice"), said)
			require.Contains(t, said, "["+c.code+"] Cause: "+adviceByCode[c.code].Cause+" Remedy: "+adviceByCode[c.code].Remedy)
		})
	}
}

func TestExplainTakesIDsAsPeopleTypeThem(t *testing.T) {
	w := newWorld(t)
	w.serveProject(readyRecord())
	w.servePerson([]*partyv1.PartyRecord{partyRecord(aliceID, "subject-1")}, bindingRecord(aliceUser, "established", aliceID))
	reply(w, projectv1.ExplainDecision, &projectv1.ExplainDecisionResponse{Record: readyRecord()})

	for project, person := range map[string]string{
		projectID:                              "subject-1",
		strings.ReplaceAll(projectID, "-", ""): " Alice\n",
		strings.ToUpper(externalID) + "/":      strings.ToUpper(strings.ReplaceAll(aliceID, "-", "")),
		"a1000000-0000-4000-8000-000000000ABC": "E1000000-0000-4000-8000-000000000abc",
	} {
		w.run(exitOK, "explain", project, person, "Run.Create")
	}
	requests := heard[projectv1.ExplainDecisionRequest](w)
	require.Len(t, requests, 4)
	for _, request := range requests {
		require.Equal(t, []any{projectID, aliceID, "run.create", []string{aliceUser}},
			[]any{request.GetProjectId(), request.GetPartyId(), request.GetCapability(), request.GetUserIds()})
	}
	require.Contains(t, w.says(exitFailed, "explain", otherID, "alice"), "no Project has the id")
}
