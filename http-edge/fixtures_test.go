package main

import (
	"encoding/json"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"roster.internal/contracts/broker"
	"roster.internal/contracts/httpapi"
	"roster.internal/contracts/projectv1"
)

func fixtures(members, invitations string) env {
	return env{"API_PROJECT_READ_FIXTURES": "true", "API_PROJECT_MEMBERS_FIXTURE": members, "API_PROJECT_INVITATIONS_FIXTURE": invitations}
}

// requireScenario holds an answer to a failure, or to an example moved to this Project and this moment.
func requireScenario(e *edge, scenario string, got answer) {
	if status, err := strconv.Atoi(scenario); err == nil {
		got.fails(status, map[int]string{401: "unauthenticated", 404: "not_found", 503: "unavailable"}[status])
		return
	}
	example, err := httpapi.Example(scenario)
	require.NoError(e.t, err)
	var want object
	require.NoError(e.t, json.Unmarshal(example, &want))
	want["project_id"] = projectID
	if readAt, isInvitations := want["read_at"]; isInvitations {
		parse := func(text any) time.Time {
			parsed, err := time.Parse(time.RFC3339, text.(string))
			require.NoError(e.t, err)
			return parsed
		}
		shift := e.clock.Since(parse(readAt))
		want["project_revision"], want["read_at"] = 42.0, e.clock.Now().UTC().Format(time.RFC3339)
		for _, item := range want["items"].([]any) {
			item.(object)["expires_at"] = parse(item.(object)["expires_at"]).Add(shift).Format(time.RFC3339)
		}
	}
	require.Equal(e.t, want, got.is(200).json())
}

func TestEachScenarioComesAfterTheRealChecks(t *testing.T) {
	t.Parallel()
	for _, scenarios := range [][2]string{
		{"members", "401"}, {"members-empty", "404"}, {"members-name-absent", "503"},
		{"401", "invitations"}, {"404", "invitations-empty"}, {"503", "invitations"},
	} {
		t.Run(scenarios[0]+" and "+scenarios[1], func(t *testing.T) {
			t.Parallel()
			e := startEdge(t, fixtures(scenarios[0], scenarios[1]))
			require.Contains(t, e.log.String(), "synthetic")
			c := e.client()
			bothFail := func(status int, code string) {
				c.get(membersPath).fails(status, code)
				c.get(invitationsPath).fails(status, code)
			}

			bothFail(401, "unauthenticated")
			c.signIn("alice").is(302)
			bothFail(401, "policy_acceptance_required")
			require.Empty(t, e.owner.received("CheckProjectCapability"))

			c.post(policyPath, `{"version":"v1"}`).is(204)
			for range 2 {
				requireScenario(e, scenarios[0], c.get(membersPath))
				requireScenario(e, scenarios[1], c.get(invitationsPath))
				e.clock.Advance(time.Minute)
			}

			replyWith(e.owner, projectv1.CheckProjectCapability, &projectv1.CheckProjectCapabilityResponse{Reason: "not_a_member"})
			bothFail(404, "not_found")
			failWith(e.owner, projectv1.CheckProjectCapability, broker.NotFound)
			bothFail(404, "not_found")
			failWith(e.owner, projectv1.CheckProjectCapability, broker.StaleAuthority)
			bothFail(503, "stale_authority")

			replyWith(e.owner, projectv1.CheckProjectCapability, validDecision())
			e.parties.change(partyID("alice"), revoke)
			bothFail(401, "unauthenticated")
			require.Empty(t, e.owner.received("GetProjectMemberDetails"))
			require.Empty(t, e.owner.received("ListProjectInvitations"))
		})
	}
}

func TestFixturesOverlayOnlyTwoReadsAndNoRequestChoosesOne(t *testing.T) {
	t.Parallel()
	e := startEdge(t, fixtures("", ""))
	c := e.member("alice")
	for path, want := range map[string][2]string{membersPath: {"members", "project.view"}, invitationsPath: {"invitations", "project.access.manage"}} {
		requireScenario(e, want[0], c.get(path, "Prefer", "code=503"))
		asked := lastRequest(e.owner, projectv1.CheckProjectCapability)
		require.Equal(t, []any{want[1], projectID, partyID("alice"), uint64(1)}, []any{asked.Capability, asked.ProjectId, asked.PartyId, asked.GetAuthVersion()})
		c.get(path+"?scenario=503").fails(400, "invalid_argument")
	}
	require.Equal(t, "Glacier models", c.get(projectPath).is(200).json()["name"])
	require.Equal(t, "more", c.get(listPath).is(200).json()["next_cursor"])
}
