package mirroring_test

import (
	"cmp"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"roster.internal/devstack/stub"
)

func (p *project) inviteExpired(count int) {
	p.change("invite", stub.Fields{"count": count, "expires_at": time.Now().Add(-time.Hour)})
}

func TestInvitationsAreCompleteUpToTheLimitAndUnavailablePastIt(t *testing.T) {
	p := shared(t).project()
	require.Equal(t, []invitation{}, p.invitations())

	p.change("invite", stub.Fields{"count": 255})
	p.change("invite", stub.Fields{"expires_at": time.Now().Add(time.Hour)})
	all := p.invitations()
	require.Len(t, all, 256)
	require.True(t, slices.IsSortedFunc(all, func(a, b invitation) int { return cmp.Or(a.Expires.Compare(b.Expires), cmp.Compare(a.ID, b.ID)) }))
	require.Equal(t, all, p.invitations(), "ids are stable")

	p.change("invite", stub.Fields{})
	p.requireInvitationsUnavailable()
}

func TestOnlyOpenInvitationsAreListedFromAllPages(t *testing.T) {
	p := shared(t).project()
	expires := time.Date(2100, 1, 1, 0, 0, 0, 250_000_000, time.UTC)
	p.change("invite", stub.Fields{"email": "first@example.invalid", "role": stub.Manager, "expires_at": expires})
	p.inviteExpired(700)
	p.change("invite", stub.Fields{"role": "PROJECT.UNMAPPED", "expires_at": time.Now().Add(-time.Second)})
	for _, state := range []string{"accepted", "canceled", "expired", "rejected", "requested", "project"} {
		p.change("invite", stub.Fields{"state": state})
	}
	p.change("invite", stub.Fields{"email": "last@example.invalid", "expires_at": expires.Add(time.Hour)})

	found := p.invitations()
	require.Len(t, found, 2)
	require.Equal(t, []invitation{
		{found[0].ID, "first@example.invalid", []string{"project-administrator"}, "pending", expires},
		{found[1].ID, "last@example.invalid", []string{"developer"}, "pending", expires.Add(time.Hour)},
	}, found)
}

func TestInvitationsAreNeverAPartialList(t *testing.T) {
	faulty := func(fault stub.Fields) func(*project) {
		return func(p *project) {
			fault["endpoint"] = "invitations"
			p.fault(fault)
		}
	}
	for name, spoil := range map[string]func(*project){
		"a page vanishes":                  faulty(stub.Fields{"kind": "vanishing_page"}),
		"a row is repeated":                faulty(stub.Fields{"kind": "repeat_row"}),
		"a row of another Project":         faulty(stub.Fields{"kind": "foreign_project"}),
		"a row of another customer":        faulty(stub.Fields{"kind": "foreign_customer"}),
		"a row without an expiry":          faulty(stub.Fields{"kind": "omit_field", "field": "expires"}),
		"an answer without end":            faulty(stub.Fields{"kind": "endless"}),
		"an unsupported role":              func(p *project) { p.change("invite", stub.Fields{"role": "PROJECT.UNMAPPED"}) },
		"a token that sees no invitations": func(p *project) { p.limitToken("reader") },
		"a weakened token":                 func(p *project) { p.limitToken("weakened") },
	} {
		t.Run(name, func(t *testing.T) {
			p := shared(t).project()
			p.inviteExpired(300)
			p.change("invite", stub.Fields{})
			require.Len(t, p.invitations(), 1)

			spoil(p)
			p.requireInvitationsUnavailable()
			require.Len(t, p.members().Items, 2, "the other read is unharmed")
		})
	}
}

func TestOnlyAnAdministratorMakesTheWorkerAskForInvitations(t *testing.T) {
	p := shared(t).project()
	_, before := p.requests()
	require.ErrorContains(t, p.member.Get(t.Context(), p.invitationsPath(), nil), "status 404")
	_, after := p.requests()
	require.Equal(t, before["invitations"], after["invitations"])
}

func TestAnAdministratorWhoIsRemovedDuringTheReadGetsNoInvitations(t *testing.T) {
	p := shared(t).project()
	p.change("invite", stub.Fields{})
	p.fault(stub.Fields{"kind": "delay", "delay": "1m", "endpoint": "invitations"})
	answer := make(chan error, 1)
	go func() { answer <- p.manager.Get(t.Context(), p.invitationsPath(), nil) }()

	p.awaitFault()
	p.change("revoke", p.manager.fields())
	p.synced()
	p.clearFaults()
	require.ErrorContains(t, <-answer, "status 404")
}
