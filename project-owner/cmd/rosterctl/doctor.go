package main

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"roster.internal/contracts/partyv1"
	"roster.internal/contracts/projectv1"
	"roster.internal/contracts/sourcev1"
)

// fewSignIns is how many people may sign in without a match before that stops looking like chance.
const fewSignIns = 3

type doctorCommand struct{}

// Run makes every check that it can, whichever services are down.
func (*doctorCommand) Run(ctx context.Context, s *session) error {
	if err := s.connect(); err != nil {
		return err
	}
	d := diagnose(ctx, s)
	status, err := ask(ctx, s, projectv1.GetStatus, &projectv1.GetStatusRequest{Limit: 500})
	found := examine(status, d)
	if err != nil {
		found.unanswered("the Projects, roles and notices", err)
	} else {
		found = append(found, examineTeams(ctx, s)...)
		found.ofNotices(status, d.worker)
	}
	for _, role := range d.worker.GetUnknownMappedRoles() {
		found.add(warning, "unknown_mapped_role", "The mapped role %s matches no role in Waldur", role)
	}
	if summary, err := ask(ctx, s, partyv1.GetBindingSummary, &partyv1.GetBindingSummaryRequest{}); err != nil {
		found.unanswered("the usernames", err)
	} else {
		found.ofUsernames(summary)
	}

	found, problems := found.at(fine, problem, warning), len(found.at(problem))
	s.result(object{"healthy": problems == 0, "findings": found}, func() { found.print(s.printer) })
	if problems > 0 {
		return fmt.Errorf("found %s", count(problems, "problem"))
	}
	return nil
}

// examineTeams finds what is wrong in teams that can be read. The owner goes through every member row for it.
func examineTeams(ctx context.Context, s *session) (f findings) {
	roles, rolesErr := ask(ctx, s, projectv1.ListUnsupportedRoles, &projectv1.ListUnsupportedRolesRequest{})
	unadministered, err := ask(ctx, s, projectv1.CountUnadministeredProjects, &projectv1.CountUnadministeredProjectsRequest{})
	if err = cmp.Or(rolesErr, err); err != nil {
		f.unanswered("the roles", err)
		return f
	}

	if example := unadministered.GetExample(); example != nil {
		f.add(warning, "no_administrator", "%s without an administrator, such as %s",
			count(unadministered.GetCount(), "Project"), named(example.GetName(), example.GetProjectId()))
	}
	unsupported := roles.GetRows()
	for _, role := range slices.Sorted(maps.Keys(unsupported)) {
		f.add(warning, "role_unsupported", "The unmapped role %s is on %s", role, count(unsupported[role], "member row"))
	}
	if len(unsupported) == 0 {
		f.add(fine, "roles", "Every role in use is mapped")
	}
	return f
}

// ofNotices takes a nil worker when none answered.
func (f *findings) ofNotices(status *projectv1.GetStatusResponse, worker *sourcev1.DiagnoseResponse) {
	switch last := status.GetLastNoticeAt(); {
	case worker != nil && !worker.GetNoticesEnabled():
		f.add(warning, "notices_off", "The worker takes no webhooks")
	case last == nil:
		f.add(warning, "notices_silent", "No notice is on record")
	default:
		f.add(fine, "notices", "The last notice arrived %s", relative(last, status.GetNow().AsTime()))
	}
}

func (f *findings) ofUsernames(summary *partyv1.GetBindingSummaryResponse) {
	foreign := summary.GetPartiesOfOtherIssuers()
	trusted, bound := summary.GetParties()-foreign, summary.GetPartiesWithBinding()
	if foreign > 0 {
		level := warning
		if trusted == 0 {
			level = problem
		}
		f.add(level, "untrusted_issuer", "%s signed in at another issuer than %s", count(foreign, "person"), summary.GetTrustedIssuer())
	}

	level := fine
	switch {
	case trusted == 0:
		f.add(warning, "no_sign_ins", "Nobody has signed in at %s", summary.GetTrustedIssuer())
		return
	case bound == 0 && trusted >= fewSignIns:
		level = problem
	case bound*2 < trusted:
		level = warning
	}
	f.add(level, pick(level == fine, "usernames", "usernames_mismatch"),
		"The claim %s matches a Waldur username for %d of the %s who signed in; %s had no sign-in yet",
		summary.GetUsernameClaim(), bound, count(trusted, "person"), count(summary.GetUsers()["unmatched"], "Waldur user"))
	if ambiguous := summary.GetUsers()["ambiguous"]; ambiguous > 0 {
		f.add(warning, "binding_ambiguous", "The match is ambiguous for %s", count(ambiguous, "Waldur user"))
	}
}
