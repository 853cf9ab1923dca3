package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/uuid"

	"roster.internal/contracts/broker"
	"roster.internal/contracts/partyv1"
)

// person is what the Party service knows under one name. It may include namesakes.
type person struct {
	query string
	*partyv1.FindPersonResponse
}

type personArgument struct {
	Person string `arg:"" help:"A Party id, sign-in subject, Waldur username or Waldur user UUID."`
}

// find tries the text as it was typed, and only then its other spellings.
func (a personArgument) find(ctx context.Context, s *session) (person, error) {
	typed := strings.TrimSpace(a.Person)
	spellings := []string{typed, strings.ToLower(typed)}
	if id, err := uuid.Parse(typed); err == nil {
		spellings = []string{typed, id.String(), waldurForm(id)}
	}
	for _, query := range slices.Compact(spellings) {
		found, err := ask(ctx, s, partyv1.FindPerson, &partyv1.FindPersonRequest{Query: query})
		if err != nil || len(found.GetParties())+len(found.GetBindings()) > 0 {
			return person{query, found}, err
		}
	}
	return person{typed, &partyv1.FindPersonResponse{}}, nil
}

func (p person) unknown() bool { return len(p.GetParties())+len(p.GetBindings()) == 0 }

func (p person) errUnknown() error {
	return broker.Errorf(broker.NotFound, "no Party and no provider user is known as %q", p.query)
}

// users gives the provider users that the query names itself, or else all that were found through its Party.
func (p person) users() []*partyv1.BindingRecord {
	return narrow(p.GetBindings(), func(b *partyv1.BindingRecord) bool {
		return b.GetUsername() == p.query || b.GetUser().GetUserId() == p.query
	})
}

// parties gives the Parties that the query names itself, or else those that its provider users are bound to.
func (p person) parties() []*partyv1.PartyRecord {
	id, _ := uuid.Parse(p.query) // The zero id is nobody's.
	for _, means := range []func(*partyv1.PartyRecord) bool{
		func(r *partyv1.PartyRecord) bool { return r.GetParty().GetPartyId() == id.String() },
		func(r *partyv1.PartyRecord) bool { return r.GetSubject() == p.query },
		func(r *partyv1.PartyRecord) bool {
			return len(p.GetBindings()) == 0 ||
				slices.ContainsFunc(p.users(), func(b *partyv1.BindingRecord) bool { return b.GetPartyId() == r.GetParty().GetPartyId() })
		},
	} {
		if meant := filter(p.GetParties(), means); len(meant) > 0 {
			return meant
		}
	}
	return nil
}

// partyID never guesses between people.
func (p person) partyID() (string, error) {
	var ids []string
	for _, record := range p.parties() {
		ids = append(ids, record.GetParty().GetPartyId())
	}
	switch {
	case p.unknown():
		return "", p.errUnknown()
	case len(ids) == 0:
		return "", errors.New("that provider user is bound to no Party; see rosterctl party show")
	case len(ids) > 1:
		return "", fmt.Errorf("%q could be several Parties; give one of %s", p.query, strings.Join(ids, ", "))
	}
	return ids[0], nil
}

func filter[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}

// narrow filters, unless that would leave nothing.
func narrow[T any](items []T, prefer func(T) bool) []T {
	if preferred := filter(items, prefer); len(preferred) > 0 {
		return preferred
	}
	return items
}

// lookUpNames does not fail: a table is worth showing while the Party service is down.
func lookUpNames(ctx context.Context, s *session, ids []string) (nameOf func(id string) string) {
	names := map[string]string{}
	for batch := range slices.Chunk(slices.Compact(slices.Sorted(slices.Values(ids))), partyv1.MaxBatch/2) {
		response, err := ask(ctx, s, partyv1.GetParties, &partyv1.GetPartiesRequest{PartyIds: batch, WithNames: true})
		if err != nil {
			return func(string) string { return "(unavailable)" }
		}
		for _, party := range response.GetParties() {
			names[party.GetPartyId()] = pick(party.GetRevision() > 0 && !party.GetEligible(), "(suspended)", shorten(party.GetName().GetAssertedName()))
		}
	}
	return func(id string) string { return names[id] }
}
