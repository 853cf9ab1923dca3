package main

import (
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"
	"github.com/nats-io/nats.go"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"roster.internal/contracts/broker"
	"roster.internal/contracts/partyv1"
	"roster.internal/contracts/projectv1"
)

const (
	projectID      = "a1000000-0000-4000-8000-000000000001"
	otherProjectID = "a1000000-0000-4000-8000-000000000002"
	firstID        = "11111111-1111-4111-8111-111111111111"
	secondID       = "22222222-2222-4222-8222-222222222222"
	thirdID        = "33333333-3333-4333-8333-333333333333"
)

// responder answers the edge on the real broker, in the name of one service.
type responder struct {
	world *world
	conn  *nats.Conn

	mu            sync.Mutex
	subscriptions map[string]*nats.Subscription
	requests      map[string][]*nats.Msg
}

func newResponder(w *world, service string) *responder {
	return &responder{world: w, conn: w.nats.Conn(w.t, service), subscriptions: map[string]*nats.Subscription{}, requests: map[string][]*nats.Msg{}}
}

// script sets how an operation is answered from now on. With neither a reply nor a code, it stays silent.
func script[Req, Resp any](r *responder, op broker.Operation[Req, Resp], handle func(*Req) (*Resp, broker.Code)) {
	r.drop(op.Name)
	subscription, err := r.conn.Subscribe(op.Subject(broker.EdgeCaller), func(message *nats.Msg) {
		r.mu.Lock()
		r.requests[op.Name] = append(r.requests[op.Name], message)
		r.mu.Unlock()
		go func() {
			request := new(Req)
			_ = proto.Unmarshal(message.Data, any(request).(proto.Message))
			if response, code := handle(request); code != "" {
				_ = message.RespondMsg(&nats.Msg{Header: nats.Header{broker.ErrorHeader: {string(code)}}})
			} else if response != nil {
				body, _ := proto.Marshal(any(response).(proto.Message))
				_ = message.Respond(body)
			}
		}()
	})
	require.NoError(r.world.t, err)
	r.subscriptions[op.Name] = subscription
	require.NoError(r.world.t, r.conn.Flush())
}

func replyWith[Req, Resp any](r *responder, op broker.Operation[Req, Resp], response *Resp) {
	script(r, op, func(*Req) (*Resp, broker.Code) { return response, "" })
}

func failWith[Req, Resp any](r *responder, op broker.Operation[Req, Resp], code broker.Code) {
	script(r, op, func(*Req) (*Resp, broker.Code) { return nil, code })
}

// hold keeps each request waiting until release is called.
func hold[Req, Resp any](r *responder, op broker.Operation[Req, Resp], response *Resp) (arrived <-chan struct{}, release func()) {
	arrivals, released := make(chan struct{}, 64), make(chan struct{})
	script(r, op, func(*Req) (*Resp, broker.Code) {
		arrivals <- struct{}{}
		<-released
		return response, ""
	})
	release = sync.OnceFunc(func() { close(released) })
	r.world.t.Cleanup(release)
	return arrivals, release
}

func lastRequest[Req, Resp any](r *responder, op broker.Operation[Req, Resp]) *Req {
	received, request := r.received(op.Name), new(Req)
	require.NotEmpty(r.world.t, received)
	require.NoError(r.world.t, proto.Unmarshal(received[len(received)-1].Data, any(request).(proto.Message)))
	return request
}

// drop leaves an operation without responders.
func (r *responder) drop(operation string) {
	if subscription := r.subscriptions[operation]; subscription != nil {
		require.NoError(r.world.t, subscription.Unsubscribe())
		require.NoError(r.world.t, r.conn.Flush())
		delete(r.subscriptions, operation)
	}
}

func (r *responder) received(operation string) []*nats.Msg {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.requests[operation])
}

// parties keeps the Party contract in memory.
type parties struct {
	*responder
	state sync.Mutex
	byID  map[string]*partyv1.Party
}

func partyID(subject string) string { return uuid.NewSHA1(uuid.Nil, []byte(subject)).String() }

func newParties(w *world) *parties {
	p := &parties{responder: newResponder(w, broker.PartyCaller), byID: map[string]*partyv1.Party{}}
	script(p.responder, partyv1.GetParties, p.getParties)
	script(p.responder, partyv1.SignIn, func(request *partyv1.SignInRequest) (*partyv1.SignInResponse, broker.Code) {
		return &partyv1.SignInResponse{Party: p.change(partyID(request.Subject), func(party *partyv1.Party) {
			party.Name = &partyv1.Name{AssertedName: new(request.Claims["name"]), Revision: 1}
		})}, ""
	})
	script(p.responder, partyv1.AcceptPolicy, func(request *partyv1.AcceptPolicyRequest) (*partyv1.AcceptPolicyResponse, broker.Code) {
		p.change(request.PartyId, func(party *partyv1.Party) { party.PolicyAccepted = true })
		return &partyv1.AcceptPolicyResponse{}, ""
	})
	script(p.responder, partyv1.EndSessions, func(request *partyv1.EndSessionsRequest) (*partyv1.EndSessionsResponse, broker.Code) {
		return &partyv1.EndSessionsResponse{Party: p.change(request.PartyId, revoke)}, ""
	})
	return p
}

func revoke(party *partyv1.Party)  { party.AuthVersion++ }
func suspend(party *partyv1.Party) { party.Eligible = false }

// change enrols the Party if it is new.
func (p *parties) change(id string, apply func(*partyv1.Party)) *partyv1.Party {
	p.state.Lock()
	defer p.state.Unlock()
	if p.byID[id] == nil {
		p.byID[id] = &partyv1.Party{PartyId: id, Revision: 1, AuthVersion: 1, Eligible: true}
	}
	apply(p.byID[id])
	return proto.CloneOf(p.byID[id])
}

func (p *parties) getParties(request *partyv1.GetPartiesRequest) (*partyv1.GetPartiesResponse, broker.Code) {
	p.state.Lock()
	defer p.state.Unlock()
	response := &partyv1.GetPartiesResponse{Policy: &partyv1.Policy{Version: "v1", Url: "https://policy.test/v1"}}
	for _, id := range request.PartyIds {
		party := &partyv1.Party{PartyId: id}
		proto.Merge(party, p.byID[id])
		if !request.WithNames {
			party.Name = nil
		}
		response.Parties = append(response.Parties, party)
	}
	return response, ""
}

// newOwner gives a valid answer to each read.
func newOwner(w *world) *responder {
	owner := newResponder(w, broker.OwnerCaller)
	replyWith(owner, projectv1.ListMyProjects, validPage())
	replyWith(owner, projectv1.GetMyProject, validProject())
	replyWith(owner, projectv1.GetProjectMemberDetails, validMembers())
	replyWith(owner, projectv1.ListProjectInvitations, validInvitations())
	replyWith(owner, projectv1.CheckProjectCapability, validDecision())
	return owner
}

func validPage() *projectv1.ListMyProjectsResponse {
	return &projectv1.ListMyProjectsResponse{NextCursor: "more", Items: []*projectv1.MyProject{
		validProject().Project,
		{ProjectId: otherProjectID, Name: new(""), Roles: []string{"project-administrator"}, Revision: 1},
	}}
}

func validProject() *projectv1.GetMyProjectResponse {
	return &projectv1.GetMyProjectResponse{
		Project:      &projectv1.MyProject{ProjectId: projectID, Name: new("Glacier models"), Roles: []string{"developer"}, Revision: 4},
		Capabilities: []string{"project.view", "run.create"},
	}
}

func validMembers() *projectv1.GetProjectMemberDetailsResponse {
	return &projectv1.GetProjectMemberDetailsResponse{
		ProjectId: projectID, Revision: 4, PendingMemberCount: new(uint32(2)), MembershipComplete: new(false),
		Items: []*projectv1.MemberDetail{
			{PartyId: firstID, Roles: []string{"developer", "project-administrator"}, AssertedName: &projectv1.AssertedName{Name: new(`Zoë <b>"O"`), Revision: new(uint64(9))}},
			{PartyId: secondID, Roles: []string{"developer"}, AssertedName: &projectv1.AssertedName{Revision: new(uint64(2))}},
			{PartyId: thirdID, Roles: []string{"developer"}, AssertedName: &projectv1.AssertedName{}},
		},
	}
}

func day(n int) *timestamppb.Timestamp {
	return timestamppb.New(time.Date(2027, 1, n, 9, 0, 0, 0, time.UTC))
}

func validInvitations() *projectv1.ListProjectInvitationsResponse {
	return &projectv1.ListProjectInvitationsResponse{
		ProjectId: projectID, ProjectRevision: 4, ReadAt: day(4),
		Items: []*projectv1.Invitation{
			{InvitationId: secondID, RecipientEmail: "one@example.org", Roles: []string{"developer"}, State: "pending", ExpiresAt: day(5)},
			{InvitationId: firstID, RecipientEmail: "two@example.org", Roles: []string{"project-administrator"}, State: "pending", ExpiresAt: day(6)},
		},
	}
}

func validDecision() *projectv1.CheckProjectCapabilityResponse {
	return &projectv1.CheckProjectCapabilityResponse{
		Allowed: true, Reason: "granted", ProjectRevision: 42, PartyRevision: 1, AuthVersion: 1,
		Evidence: &projectv1.Evidence{Revision: 42}, ValidUntil: timestamppb.New(time.Now().Add(time.Minute)),
	}
}
