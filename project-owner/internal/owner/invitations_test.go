package owner_test

import (
	"context"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/timestamppb"

	"roster.internal/contracts/broker"
	"roster.internal/contracts/projectv1"
	"roster.internal/contracts/sourcev1"
	"roster.internal/shared/rpc"
)

type invitationsFixture struct {
	*fixture
	admin, dev *person
	id         string
	// reads has one entry for each read that the worker is to answer.
	reads chan func(*sourcev1.ListInvitationsRequest) ([]*sourcev1.Invitation, error)
}

func newInvitationsFixture(t *testing.T) *invitationsFixture {
	f := &invitationsFixture{fixture: newFixture(t), reads: make(chan func(*sourcev1.ListInvitationsRequest) ([]*sourcev1.Invitation, error), 2)}
	f.admin, f.dev = f.parties.add("admin"), f.parties.add("dev")
	f.id = f.setTeam("p", f.admin.as(administrator), f.dev.as(developer))
	f.serve(broker.WorkerCaller, rpc.Grants{broker.OwnerCaller: {sourcev1.ListInvitations.Name}}, func(server *rpc.Server) {
		rpc.Handle(server, sourcev1.ListInvitations, rpc.Limits{InFlight: 4, BodyBytes: 4096},
			func(_ context.Context, request *sourcev1.ListInvitationsRequest) (*sourcev1.ListInvitationsResponse, error) {
				items, err := (<-f.reads)(request)
				return &sourcev1.ListInvitationsResponse{Items: items}, err
			})
	})
	return f
}

func (f *invitationsFixture) provide(items ...*sourcev1.Invitation) {
	f.reads <- func(*sourcev1.ListInvitationsRequest) ([]*sourcev1.Invitation, error) { return items, nil }
}

func (f *invitationsFixture) list(who *person) (*projectv1.ListProjectInvitationsResponse, error) {
	return projectv1.ListProjectInvitations.Call(f.Context(), f.edge,
		&projectv1.ListProjectInvitationsRequest{ProjectId: f.id, PartyId: who.partyID, AuthVersion: 1})
}

func (f *invitationsFixture) invitations(n int, role string, life time.Duration) []*sourcev1.Invitation {
	items := make([]*sourcev1.Invitation, n)
	for i := range items {
		items[i] = &sourcev1.Invitation{
			InvitationId: uuid.NewString(), RecipientEmail: "new@example.org", Role: role, ExpiresAt: timestamppb.New(f.clock.Now().Add(life)),
		}
	}
	return items
}

func TestInvitationsAreCompleteOrUnavailable(t *testing.T) {
	f := newInvitationsFixture(t)
	cases := map[string]struct {
		pending []*sourcev1.Invitation
		items   int
		code    broker.Code
	}{
		"none":                        {},
		"256":                         {pending: f.invitations(256, developer, time.Hour), items: 256},
		"257":                         {pending: f.invitations(257, developer, time.Hour), code: broker.Unavailable},
		"257, of which one expired":   {pending: append(f.invitations(256, developer, time.Hour), f.invitations(1, developer, 0)...), items: 256},
		"an unsupported role":         {pending: f.invitations(1, "", time.Hour), code: broker.Unavailable},
		"an expired unsupported role": {pending: f.invitations(1, "", -time.Second)},
		"a malformed row":             {pending: []*sourcev1.Invitation{{Role: developer}}, code: broker.Unavailable},
	}
	for name, c := range cases {
		f.provide(c.pending...)
		list, err := f.list(f.admin)
		require.Equal(t, c.code, broker.CodeOf(err), name)
		require.Len(t, list.GetItems(), c.items, name)
	}

	f.reads <- func(*sourcev1.ListInvitationsRequest) ([]*sourcev1.Invitation, error) {
		return nil, broker.Errorf(broker.NotFound, "the provider has no such project")
	}
	_, err := f.list(f.admin)
	require.Equal(t, broker.Unavailable, broker.CodeOf(err), "the worker's code is not passed on")

	_, err = f.list(f.dev)
	require.Equal(t, broker.Denied, broker.CodeOf(err))
}

func TestInvitationsAreCutAndSortedAfterTheRead(t *testing.T) {
	f := newInvitationsFixture(t)
	late, early, lapsing := f.invitations(1, developer, time.Hour)[0], f.invitations(1, administrator, time.Minute)[0], f.invitations(1, developer, time.Second)[0]
	asked := make(chan *sourcev1.ListInvitationsRequest, 1)
	f.reads <- func(request *sourcev1.ListInvitationsRequest) ([]*sourcev1.Invitation, error) {
		asked <- request
		f.clock.Advance(time.Second)
		return []*sourcev1.Invitation{late, lapsing, early}, nil
	}

	list, err := f.list(f.admin)
	require.NoError(t, err)
	request := <-asked
	require.Equal(t, []string{"waldur", "main", "home", "p"}, []string{request.Provider, request.Instance, request.Scope, request.ExternalId})
	require.Equal(t, f.clock.Now(), list.ReadAt.AsTime())
	require.Len(t, list.Items, 2)
	require.Equal(t, []string{early.InvitationId, late.InvitationId}, []string{list.Items[0].InvitationId, list.Items[1].InvitationId})
}

func TestChangesDuringTheInvitationRead(t *testing.T) {
	during := func(f *invitationsFixture, change func()) (list *projectv1.ListProjectInvitationsResponse, err error) {
		reached, release := make(chan struct{}), make(chan struct{})
		f.reads <- func(*sourcev1.ListInvitationsRequest) ([]*sourcev1.Invitation, error) {
			close(reached)
			<-release
			return f.invitations(1, developer, time.Hour), nil
		}
		failure := inBackground(func() (err error) {
			list, err = f.list(f.admin)
			return err
		})
		<-reached
		change()
		close(release)
		err = failure()
		return list, err
	}

	t.Run("an administrator who is removed sees nothing", func(t *testing.T) {
		f := newInvitationsFixture(t)
		_, err := during(f, func() { f.setTeam("p", f.dev.as(developer)) })
		require.Equal(t, broker.Denied, broker.CodeOf(err))
	})
	t.Run("another revision is read again", func(t *testing.T) {
		f := newInvitationsFixture(t)
		list, err := during(f, func() {
			f.setTeam("p", f.admin.as(administrator))
			f.provide()
		})
		require.NoError(t, err)
		require.EqualValues(t, 2, list.ProjectRevision)
		require.Empty(t, list.Items)
	})
}
