package owner_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"roster.internal/contracts/broker"
	"roster.internal/contracts/projectv1"
)

// This file asks the owner everything, and holds each answer, written as a line of text, to the model.

// question has every answer that would be right.
type question struct {
	about string
	right []string
	ask   func(context.Context) (string, error)
	got   string
}

func (w *world) compare(t *rapid.T) {
	var checks, reads []*question
	batch := &projectv1.CheckProjectCapabilitiesRequest{}
	for party, who := range w.m.parties {
		for i, p := range w.m.projects {
			// One Project each is asked about with the auth version that the Party began with.
			for capability, authVersion := range map[string]uint64{"project.view": 0, "project.access.manage": pickIf(i == party, uint64(1))} {
				request := &projectv1.CheckProjectCapabilityRequest{
					ProjectId: p.id, PartyId: who.id, Capability: capability, AuthVersion: pickIf(authVersion != 0, &authVersion),
				}
				checks, batch.Checks = append(checks, w.checkQuestion(p, party, request)), append(batch.Checks, request)
			}
			reads = append(reads, w.membersQuestion(p, party))
		}
		reads = append(reads, w.listQuestion(party, "list", w.listPage), w.listQuestion(party, "audiences", w.audiencePage))
	}
	for _, p := range w.m.projects {
		reads = append(reads, w.snapshotQuestion(p))
	}
	together := w.batchQuestion(batch)

	var asking sync.WaitGroup
	for _, q := range slices.Concat(checks, reads, []*question{together}) {
		asking.Go(func() { q.got = w.answer(t.Context(), q) })
	}
	asking.Wait()

	var alone []string
	for _, q := range checks {
		alone = append(alone, q.got)
		kind, _, _ := strings.Cut(q.got, " ")
		w.seen[kind]++
	}
	for _, q := range slices.Concat(checks, reads) {
		require.Contains(t, q.right, q.got, q.about)
	}
	require.Equal(t, alone, strings.Split(together.got, "\n"), "a batch answers each check as if it were alone")
}

func pickIf[T any](condition bool, value T) (picked T) {
	if condition {
		return value
	}
	return picked
}

// answer gives a question about a pending Project a short deadline, or it would wait for a read that is not coming.
// If a busy machine misses that deadline, it asks again with a longer one.
func (w *world) answer(ctx context.Context, q *question) string {
	deadline := patience
	if !w.m.partyDown && slices.ContainsFunc(w.m.projects, func(p *modelProject) bool { return p.doubt == "pending" }) {
		deadline = 30 * time.Millisecond
	}
	for ; ; deadline *= 3 {
		ctx, cancel := context.WithTimeout(ctx, deadline)
		got, err := q.ask(ctx)
		cancel()
		if err != nil {
			got = string(broker.CodeOf(err))
		}
		if deadline >= patience || !strings.Contains(got, "unavailable") {
			return got
		}
	}
}

func grantedLine(revision uint64, validUntil time.Time) string {
	return fmt.Sprintf("granted at revision %d until %s", revision, validUntil.UTC().Format(time.RFC3339Nano))
}

func decisionLine(decision *projectv1.CheckProjectCapabilityResponse) string {
	if decision.GetAllowed() {
		return grantedLine(decision.GetProjectRevision(), decision.GetValidUntil().AsTime())
	}
	return decision.GetReason()
}

func (w *world) checkQuestion(p *modelProject, party int, request *projectv1.CheckProjectCapabilityRequest) *question {
	right, validUntil := w.m.check(p, party, request.Capability, request.GetAuthVersion())
	if !validUntil.IsZero() {
		right = []string{grantedLine(p.revision, validUntil)}
	}
	return &question{
		about: fmt.Sprintf("%s of Party %d in %s", request.Capability, party, p.externalID), right: right,
		ask: func(ctx context.Context) (string, error) {
			decision, err := projectv1.CheckProjectCapability.Call(ctx, w.reader, request)
			return decisionLine(decision), err
		},
	}
}

func (w *world) batchQuestion(request *projectv1.CheckProjectCapabilitiesRequest) *question {
	return &question{ask: func(ctx context.Context) (string, error) {
		response, err := projectv1.CheckProjectCapabilities.Call(ctx, w.reader, request)
		var lines []string
		for _, result := range response.GetResults() {
			lines = append(lines, result.GetError().GetCode()+decisionLine(result.GetDecision()))
		}
		return strings.Join(lines, "\n"), err
	}}
}

// mayView gives the end of the Party's project.view, or else what a read that needs it may fail with.
func (w *world) mayView(p *modelProject, party int) (validUntil time.Time, failures []string) {
	verdicts, validUntil := w.m.check(p, party, "project.view", w.m.parties[party].authVersion)
	for _, verdict := range verdicts {
		switch verdict {
		case "granted":
		case "unavailable", "unauthenticated", "not_found", "stale_authority":
			failures = append(failures, verdict)
		default:
			failures = append(failures, "denied")
		}
	}
	return validUntil, failures
}

type teamMember interface {
	GetPartyId() string
	GetRoles() []string
}

func rolesByParty[M teamMember](members []M) map[string][]string {
	roles := map[string][]string{}
	for _, member := range members {
		roles[member.GetPartyId()] = slices.Sorted(slices.Values(append(roles[member.GetPartyId()], member.GetRoles()...)))
	}
	return roles
}

// membersQuestion has the first Party use the established query, and the others the one with details.
func (w *world) membersQuestion(p *modelProject, party int) *question {
	who, established := w.m.parties[party], party == 0
	_, right := w.mayView(p, party)
	if roles, pending := w.m.members(p); len(right) == 0 {
		right = []string{fmt.Sprint(p.revision, roles, pickIf(!established, pending))}
	}
	return &question{
		about: fmt.Sprintf("members of %s for Party %d", p.externalID, party), right: right,
		ask: func(ctx context.Context) (string, error) {
			if established {
				team, err := projectv1.GetProjectMembers.Call(ctx, w.reader,
					&projectv1.GetProjectMembersRequest{ProjectId: p.id, PartyId: who.id, AuthVersion: who.authVersion})
				return fmt.Sprint(team.GetRevision(), rolesByParty(team.GetItems()), 0), err
			}
			team, err := projectv1.GetProjectMemberDetails.Call(ctx, w.edge,
				&projectv1.GetProjectMemberDetailsRequest{ProjectId: p.id, PartyId: who.id, AuthVersion: who.authVersion})
			return fmt.Sprint(team.GetRevision(), rolesByParty(team.GetItems()), team.GetPendingMemberCount()), err
		},
	}
}

// pager reads one page of a list, as lines that begin with a Project's id.
type pager func(ctx context.Context, who *modelParty, cursor string) (lines []string, next string, err error)

func (w *world) listPage(ctx context.Context, who *modelParty, cursor string) (lines []string, next string, err error) {
	page, err := projectv1.ListMyProjects.Call(ctx, w.reader, &projectv1.ListMyProjectsRequest{PartyId: who.id, AuthVersion: who.authVersion, Limit: 2, Cursor: cursor})
	for _, item := range page.GetItems() {
		lines = append(lines, fmt.Sprintln(item.GetProjectId(), item.GetRevision(), item.GetName(), slices.Sorted(slices.Values(item.GetRoles()))))
	}
	return lines, page.GetNextCursor(), err
}

func (w *world) audiencePage(ctx context.Context, who *modelParty, cursor string) (lines []string, next string, err error) {
	page, err := projectv1.ListPartyProjectAudiences.Call(ctx, w.reader,
		&projectv1.ListPartyProjectAudiencesRequest{PartyId: who.id, AuthVersion: who.authVersion, Limit: 2, Cursor: cursor})
	for _, item := range page.GetItems() {
		lines = append(lines, fmt.Sprintln(item.GetProjectId(), grantedLine(item.GetRevision(), item.GetValidUntil().AsTime())))
	}
	return lines, page.GetNextCursor(), err
}

// listQuestion holds a list to exactly the Projects in which the Party's project.view is granted.
func (w *world) listQuestion(party int, kind string, page pager) *question {
	who := w.m.parties[party]
	var lines []string
	stale := false
	for _, p := range w.m.projects {
		validUntil, failures := w.mayView(p, party)
		roles, _ := w.m.members(p)
		switch {
		case len(failures) > 0:
			stale = stale || slices.Contains(failures, "stale_authority") && w.m.seated(p, party, administrator, developer, "")
		case kind == "list":
			lines = append(lines, fmt.Sprintln(p.id, p.revision, p.material.name, roles[who.id]))
		default:
			lines = append(lines, fmt.Sprintln(p.id, grantedLine(p.revision, validUntil)))
		}
	}
	slices.Sort(lines)
	right := strings.Join(lines, "")
	switch {
	case w.m.partyDown:
		right = "unavailable"
	case !who.eligible:
		right = "unauthenticated"
	case stale:
		right = "stale_authority"
	}

	return &question{
		about: fmt.Sprintf("%s of Party %d", kind, party), right: []string{right},
		ask: func(ctx context.Context) (all string, err error) {
			for cursor := ""; ; {
				lines, next, err := page(ctx, who, cursor)
				if all, cursor = all+strings.Join(lines, ""), next; err != nil || cursor == "" {
					return all, err
				}
			}
		},
	}
}

func (w *world) snapshotQuestion(p *modelProject) *question {
	right := "not_found"
	if p.revision > 0 {
		right = fmt.Sprintln(p.revision, p.material.name, p.material.scope, w.m.status(p), slices.Contains(w.m.endings(p), "project_withdrawn"))
	}
	return &question{
		about: "snapshot of " + p.externalID, right: []string{right},
		ask: func(ctx context.Context) (string, error) {
			snapshot, err := projectv1.GetProjectIntegrationSnapshot.Call(ctx, w.reader, &projectv1.GetProjectIntegrationSnapshotRequest{ProjectId: p.id})
			view, authority := snapshot.GetProject(), snapshot.GetAuthority()
			return fmt.Sprintln(view.GetRevision(), view.GetName(), view.GetSource().GetScope(), authority.GetStatus(), authority.GetWithdrawn()), err
		},
	}
}
