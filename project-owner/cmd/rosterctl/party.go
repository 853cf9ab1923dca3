package main

import (
	"context"
	"fmt"
	"strings"

	"roster.internal/contracts/partyv1"
)

type partyCommands struct {
	Show        showPartyCommand      `cmd:"" help:"Show a person's Party and provider users, with any namesakes."`
	Suspend     suspendCommand        `cmd:"" help:"Refuse a person everything, and end their sessions."`
	Reinstate   reinstatePartyCommand `cmd:"" help:"Undo a suspension."`
	EndSessions endSessionsCommand    `cmd:"" help:"Sign a person out everywhere."`
}

type bindingCommands struct {
	Revoke revokeCommand `cmd:"" help:"Stop a provider user from counting as any Party."`
	Lift   liftCommand   `cmd:"" help:"Undo a revocation, and match the user afresh."`
}

type showPartyCommand struct{ personArgument }

func (c *showPartyCommand) Run(ctx context.Context, s *session) error {
	found, err := c.find(ctx, s)
	if err != nil {
		return err
	}
	if found.unknown() {
		return found.errUnknown()
	}
	s.result(found.FindPersonResponse, func() { printPerson(s, found) })
	return nil
}

func printPerson(s *session, found person) {
	parties := [][]any{{"PARTY", "NAME", "SUBJECT", "ISSUER", "STATE", "POLICY", "LAST SIGN-IN"}}
	for _, record := range found.GetParties() {
		party := record.GetParty()
		parties = append(parties, []any{
			party.GetPartyId(), shorten(party.GetName().GetAssertedName()), record.GetSubject(), record.GetIssuer(),
			pick(party.GetEligible(), "eligible", "suspended"), pick(party.GetPolicyAccepted(), "accepted", "not accepted"),
			relative(record.GetLastSignInAt(), s.clock.Now()),
		})
	}
	users := [][]any{{"PROVIDER USER", "USERNAME", "INSTANCE", "BINDING", "PARTY"}}
	for _, binding := range found.GetBindings() {
		user := binding.GetUser()
		users = append(users, []any{user.GetUserId(), binding.GetUsername(), user.GetInstance(), binding.GetState(), binding.GetPartyId()})
	}
	if len(parties) == 1 {
		parties = [][]any{{"Nobody has signed in as this user."}}
	}
	if len(users) == 1 {
		users = [][]any{{"No mirrored team has a provider user that matches."}}
	}
	s.table(parties...)
	s.line("")
	s.table(users...)
}

type suspendCommand struct{ personArgument }

func (c *suspendCommand) Run(ctx context.Context, s *session) error {
	return c.setSuspended(ctx, s, true)
}

type reinstatePartyCommand struct{ personArgument }

func (c *reinstatePartyCommand) Run(ctx context.Context, s *session) error {
	return c.setSuspended(ctx, s, false)
}

func (a personArgument) partyID(ctx context.Context, s *session) (string, error) {
	found, err := a.find(ctx, s)
	if err != nil {
		return "", err
	}
	return found.partyID()
}

func (a personArgument) setSuspended(ctx context.Context, s *session, suspended bool) error {
	id, err := a.partyID(ctx, s)
	if err != nil {
		return err
	}
	response, err := ask(ctx, s, partyv1.SetSuspended, &partyv1.SetSuspendedRequest{PartyId: id, Suspended: suspended})
	if err != nil {
		return err
	}
	s.result(response, func() {
		s.line("Party %s is %s.", id, pick(response.GetParty().GetEligible(), "eligible", "suspended"))
	})
	return nil
}

type endSessionsCommand struct{ personArgument }

func (c *endSessionsCommand) Run(ctx context.Context, s *session) error {
	id, err := c.partyID(ctx, s)
	if err != nil {
		return err
	}
	response, err := ask(ctx, s, partyv1.EndSessions, &partyv1.EndSessionsRequest{PartyId: id})
	if err != nil {
		return err
	}
	s.result(response, func() {
		s.line("Party %s is signed out everywhere, at auth version %d.", id, response.GetParty().GetAuthVersion())
	})
	return nil
}

type userArgument struct {
	personArgument
	Instance string `help:"Needed only if the person has a user in several instances."`
}

type revokeCommand struct{ userArgument }

func (c *revokeCommand) Run(ctx context.Context, s *session) error { return c.setRevoked(ctx, s, true) }

type liftCommand struct{ userArgument }

func (c *liftCommand) Run(ctx context.Context, s *session) error { return c.setRevoked(ctx, s, false) }

func (a userArgument) setRevoked(ctx context.Context, s *session, revoked bool) error {
	found, err := a.find(ctx, s)
	if err != nil {
		return err
	}
	instance := strings.TrimSpace(a.Instance)
	users := filter(found.users(), func(b *partyv1.BindingRecord) bool { return instance == "" || b.GetUser().GetInstance() == instance })
	if len(users) != 1 {
		return fmt.Errorf("%q names %s; see rosterctl party show, and give one user's UUID", found.query, count(len(users), "provider user"))
	}
	response, err := ask(ctx, s, partyv1.SetBindingRevoked, &partyv1.SetBindingRevokedRequest{User: users[0].GetUser(), Revoked: revoked})
	if err != nil {
		return err
	}
	binding := response.GetBinding()
	s.result(response, func() {
		s.line("The binding of %s (%s) is %s.", binding.GetUsername(), binding.GetUser().GetUserId(), binding.GetState())
	})
	return nil
}
