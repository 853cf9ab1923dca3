package main

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"roster.internal/contracts/broker"
	"roster.internal/contracts/partyv1"
	"roster.internal/contracts/projectv1"
)

type explainCommand struct {
	projectArgument
	personArgument
	Capability string `arg:"" default:"project.view" help:"Such as run.create; project.view by default."`
}

func (c *explainCommand) Run(ctx context.Context, s *session) error {
	record, err := c.resolve(ctx, s)
	if err != nil {
		return err
	}
	found, err := c.find(ctx, s)
	if err != nil {
		return err
	}
	request := &projectv1.ExplainDecisionRequest{
		ProjectId: record.GetProject().GetProjectId(), Capability: strings.ToLower(strings.TrimSpace(c.Capability)),
	}
	// Of Parties with one subject at several issuers, only the one with a binding can be in a Project.
	found.Parties = narrow(found.Parties, func(r *partyv1.PartyRecord) bool {
		return len(found.parties()) < 2 || len(r.GetParty().GetBindings()) > 0
	})
	if len(found.parties()) > 0 {
		if request.PartyId, err = found.partyID(); err != nil {
			return err
		}
	}
	source := record.GetProject().GetSource()
	users := filter(found.GetBindings(), func(b *partyv1.BindingRecord) bool {
		return b.GetUser().GetProvider() == source.GetProvider() && b.GetUser().GetInstance() == source.GetInstance()
	})
	for _, user := range users {
		request.UserIds = append(request.UserIds, user.GetUser().GetUserId())
	}
	response, err := ask(ctx, s, projectv1.ExplainDecision, request)
	if err != nil {
		return err
	}

	verdict, code := conclude(response, users)
	why := adviceFor(code)
	s.result(object{
		"verdict": verdict, "code": code, "cause": why.Cause, "remedy": why.Remedy, "explanation": response, "person": found.FindPersonResponse,
	}, func() {
		s.line("%s: %s for %s in %s [%s]", strings.ToUpper(verdict), request.GetCapability(), found.query, projectName(record), code)
		s.advice(why)
		printRows(s, response.GetRows())
		if !found.unknown() {
			s.line("")
			printPerson(s, found)
		}
	})
	return nil
}

// conclude gives allowed, refused or unanswered, with the code of the deepest cause. The owner knows only that a row
// is unresolved; the users' bindings say why.
func conclude(response *projectv1.ExplainDecisionResponse, users []*partyv1.BindingRecord) (verdict, code string) {
	decision, trouble := response.GetDecision(), troubleOf(response.GetRecord())
	switch failure := broker.Code(response.GetError().GetCode()); {
	case decision.GetAllowed():
		return "allowed", decision.GetReason()
	case failure == broker.Unavailable && trouble != "corrupt":
		return "unanswered", "unavailable"
	case failure != "":
		// A Project that is healthy again was changing when it was checked.
		return "unanswered", cmp.Or(trouble, "pending")
	case decision == nil && trouble != "":
		return pick(strings.HasPrefix(trouble, "project_"), "refused", "unanswered"), trouble
	case decision != nil && decision.GetReason() != "not_a_member" && decision.GetReason() != "binding_changed":
		return "refused", decision.GetReason()
	}

	for _, user := range users {
		if slices.ContainsFunc(response.GetRows(), func(row *projectv1.ExplainedRow) bool { return row.GetUserId() == user.GetUser().GetUserId() }) {
			switch state := user.GetState(); {
			case state == "unmatched":
				return "refused", "never_signed_in"
			case state != "established":
				return "refused", "binding_" + state
			case !boundAlready(response.GetRows(), user):
				return "refused", "binding_changed"
			}
		}
	}
	switch {
	case decision.GetReason() == "binding_changed":
		return "refused", "binding_changed"
	case len(users) > 0:
		return "refused", "not_a_member"
	case decision != nil:
		return "refused", "no_provider_user"
	}
	return "refused", "party_unknown"
}

// boundAlready reports whether the Project was read after the user's binding was established.
func boundAlready(rows []*projectv1.ExplainedRow, user *partyv1.BindingRecord) bool {
	return slices.ContainsFunc(rows, func(row *projectv1.ExplainedRow) bool {
		return row.GetUserId() == user.GetUser().GetUserId() && row.GetBindingRevision() == user.GetRevision()
	})
}

func printRows(s *session, explained []*projectv1.ExplainedRow) {
	if len(explained) == 0 {
		return
	}
	rows := [][]any{{"MEMBER ROW OF", "ROLE", "EXPIRES", "RESOLVED TO"}}
	for _, row := range explained {
		role := cmp.Or(row.GetRole(), row.GetUnsupportedRole()+" (unmapped)")
		rows = append(rows, []any{row.GetUserId(), role, absolute(row.GetExpiresAt()), row.GetPartyId()})
	}
	s.line("")
	s.table(rows...)
}
