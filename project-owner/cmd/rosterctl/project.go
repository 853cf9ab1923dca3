package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/google/uuid"

	"roster.internal/contracts/broker"
	"roster.internal/contracts/projectv1"
)

type projectCommands struct {
	Show      showProjectCommand      `cmd:"" help:"Show a Project's state, evidence and members."`
	History   historyCommand          `cmd:"" help:"Show who gained or lost which role, newest first."`
	Probe     probeCommand            `cmd:"" help:"Read a Project now, or all whose reads fail."`
	Withdraw  withdrawProjectCommand  `cmd:"" help:"Make a Project answer no until it is reinstated."`
	Reinstate reinstateProjectCommand `cmd:"" help:"Undo a Project's withdrawal."`
	Close     closeCommand            `cmd:"" help:"Make a Project answer no for good."`
}

type projectArgument struct {
	Project  string `arg:"" help:"Roster's UUID of the Project, or Waldur's."`
	Instance string `help:"Needed only if several instances have that UUID."`
}

// resolve tries a UUID as ours and then as the provider's: the two cannot be told apart by their form.
func (a projectArgument) resolve(ctx context.Context, s *session) (*projectv1.ProjectRecord, error) {
	text, instance := strings.Trim(a.Project, "/ \t\r\n"), strings.TrimSpace(a.Instance)
	requests := []*projectv1.ShowProjectRequest{{Instance: instance, ExternalId: text}}
	if id, err := uuid.Parse(text); err == nil {
		requests = []*projectv1.ShowProjectRequest{{ProjectId: id.String()}, {Instance: instance, ExternalId: waldurForm(id)}}
	}
	for _, request := range requests {
		if response, err := ask(ctx, s, projectv1.ShowProject, request); broker.CodeOf(err) != broker.NotFound {
			return response.GetRecord(), err
		}
	}
	return nil, broker.Errorf(broker.NotFound, "no Project has the id %q in Roster or in an enrolled source; see rosterctl sources list", text)
}

type showProjectCommand struct{ projectArgument }

func (c *showProjectCommand) Run(ctx context.Context, s *session) error {
	record, err := c.resolve(ctx, s)
	if err != nil {
		return err
	}
	found := findings{}
	if trouble := troubleOf(record); trouble != "" {
		found.add(problem, trouble, "The Project is %s", pick(record.GetCorrupt(), "corrupt", stateOf(record)))
	}
	if roles := record.GetUnsupportedRoles(); len(roles) > 0 {
		found.add(warning, "role_unsupported", "Unmapped roles: %s", strings.Join(roles, ", "))
	}
	if slices.Contains(record.GetProject().GetGovernanceIssues(), "no_administrator") {
		found.add(warning, "no_administrator", "The Project has no administrator")
	}
	s.result(object{"record": record, "state": stateOf(record), "findings": found}, func() {
		printRecord(s, record)
		printMembers(ctx, s, record.GetProject().GetMembers())
		found.print(s.printer)
	})
	return nil
}

func printRecord(s *session, record *projectv1.ProjectRecord) {
	view, work, now := record.GetProject(), record.GetWork(), s.clock.Now()
	reads := work.GetState()
	if work.GetFailures() > 0 {
		reads += fmt.Sprintf(" after %s (%s)", count(work.GetFailures(), "failure"), work.GetFailure())
	}
	validUntil := record.GetAuthority().GetEvidence().GetValidUntil()
	s.table(
		[]any{"Name", view.GetName()},
		[]any{"Project", view.GetProjectId()},
		[]any{"At the provider", view.GetExternalId()},
		[]any{"Source", fmt.Sprintf("%s, generation %d", sourceName(&projectv1.Enrolment{Source: view.GetSource()}), work.GetGeneration())},
		[]any{"State", stateOf(record)},
		[]any{"Revision", fmt.Sprintf("%d, authority revision %d", view.GetRevision(), record.GetAuthority().GetAuthorityRevision())},
		[]any{"Evidence expiry", relative(validUntil, now)},
		[]any{"Reads", reads},
		[]any{"Read due", nextRead(work, now)},
		[]any{"Unresolved rows", view.GetUnresolvedCount()},
		[]any{"Governance issues", strings.Join(view.GetGovernanceIssues(), ", ")},
	)
}

func printMembers(ctx context.Context, s *session, members []*projectv1.MemberRow) {
	if len(members) == 0 {
		return
	}
	var ids []string
	for _, member := range members {
		ids = append(ids, member.GetPartyId())
	}
	nameOf := lookUpNames(ctx, s, ids)
	rows := [][]any{{"PARTY", "NAME", "ROLE", "EXPIRES"}}
	for _, member := range members {
		rows = append(rows, []any{member.GetPartyId(), nameOf(member.GetPartyId()), member.GetRole(), absolute(member.GetExpiresAt())})
	}
	s.line("")
	s.table(rows...)
}

type withdrawProjectCommand struct{ projectArgument }

func (c *withdrawProjectCommand) Run(ctx context.Context, s *session) error {
	return c.setWithdrawn(ctx, s, true)
}

type reinstateProjectCommand struct{ projectArgument }

func (c *reinstateProjectCommand) Run(ctx context.Context, s *session) error {
	return c.setWithdrawn(ctx, s, false)
}

func (a projectArgument) setWithdrawn(ctx context.Context, s *session, withdrawn bool) error {
	record, err := a.resolve(ctx, s)
	if err != nil {
		return err
	}
	id := record.GetProject().GetProjectId()
	response, err := ask(ctx, s, projectv1.SetProjectWithdrawn, &projectv1.SetProjectWithdrawnRequest{ProjectId: id, Withdrawn: withdrawn})
	if err != nil {
		return err
	}
	s.result(object{"project_id": id, "changed": response.GetChanged()}, func() {
		switch {
		case response.GetChanged():
			s.line("%s is now %s.", projectName(record), pick(withdrawn, "withdrawn", "reinstated"))
		case !withdrawn && record.GetAuthority().GetWithdrawn():
			s.line("%s is withdrawn with its source; rosterctl sources enrol undoes that.", projectName(record))
		default:
			s.line("%s %s withdrawn.", projectName(record), pick(withdrawn, "was already", "was not"))
		}
	})
	return nil
}

type closeCommand struct {
	projectArgument
	Yes bool `short:"y" help:"Do not ask for confirmation."`
}

func (c *closeCommand) Run(ctx context.Context, s *session) error {
	record, err := c.resolve(ctx, s)
	if err != nil {
		return err
	}
	question := fmt.Sprintf("Closing %s ends access for %s and cannot be undone.", projectName(record), count(record.GetPartyCount(), "person"))
	if !c.Yes && !confirm(ctx, s, question) {
		return errors.New("not confirmed, so nothing was changed; a script can give --yes")
	}
	id := record.GetProject().GetProjectId()
	response, err := ask(ctx, s, projectv1.CloseProject, &projectv1.CloseProjectRequest{ProjectId: id})
	if err != nil {
		return err
	}
	s.result(object{"project_id": id, "changed": response.GetChanged()}, func() {
		s.line("%s %s closed.", projectName(record), pick(response.GetChanged(), "is now", "was already"))
	})
	return nil
}

func confirm(ctx context.Context, s *session, question string) bool {
	fmt.Fprint(s.stderr, escape(question), " Type yes to go on: ")
	answers := make(chan string, 1)
	go func() {
		answer, _ := bufio.NewReader(io.LimitReader(s.stdin, 64)).ReadString('\n') // No input is no.
		answers <- answer
	}()
	select {
	case answer := <-answers:
		return strings.EqualFold(strings.TrimSpace(answer), "yes")
	case <-ctx.Done():
		return false
	}
}
