package owner_test

import (
	"context"
	"errors"
	"fmt"
	"hash/crc64"
	"sync"

	"github.com/google/uuid"
	"google.golang.org/protobuf/proto"

	"roster.internal/contracts/broker"
	"roster.internal/contracts/partyv1"
	"roster.internal/contracts/projectv1"
	"roster.internal/shared/rpc"
)

// partyService keeps the Party contract from memory, and can be held in the middle of a request.
type partyService struct {
	mu      sync.Mutex
	parties map[string]*partyv1.Party
	changes []*partyv1.UserReference
	down    bool
	// versionless leaves bindings_version out.
	versionless bool
	// asked counts the questions about each Party.
	asked map[string]int
	// requests counts GetParties, and named those that asked for names.
	requests, named int
	hold            *hold
}

// hold stops one request before it is answered.
type hold struct {
	at               int
	reached, release chan struct{}
}

// person is a Party with one provider user.
type person struct {
	partyID, userID string
	binding         *partyv1.Binding
}

func startPartyService(f *fixture) *partyService {
	s := &partyService{parties: map[string]*partyv1.Party{}, asked: map[string]int{}}
	grants := rpc.Grants{broker.OwnerCaller: {partyv1.GetParties.Name, partyv1.ListBindingChanges.Name}}
	f.serve(broker.PartyCaller, grants, func(server *rpc.Server) {
		limits := rpc.Limits{InFlight: 16, BodyBytes: 1 << 20}
		rpc.Handle(server, partyv1.GetParties, limits, s.getParties)
		rpc.Handle(server, partyv1.ListBindingChanges, limits, s.listBindingChanges)
	})
	return s
}

func (s *partyService) getParties(ctx context.Context, request *partyv1.GetPartiesRequest) (*partyv1.GetPartiesResponse, error) {
	s.mu.Lock()
	s.requests++
	hold := s.hold
	held := hold != nil && hold.at == s.requests
	s.mu.Unlock()
	if held {
		close(hold.reached)
		select {
		case <-hold.release:
		case <-ctx.Done():
		}
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	if s.down {
		return nil, errors.New("the Party database is down")
	}
	if request.WithNames {
		s.named++
	}
	response := &partyv1.GetPartiesResponse{BindingsVersion: s.bindingsVersion()}
	for _, id := range request.PartyIds {
		s.asked[id]++
		party := &partyv1.Party{PartyId: id}
		if known := s.parties[id]; known != nil {
			party = proto.CloneOf(known)
		}
		if !request.WithNames {
			party.Name = nil
		}
		response.Parties = append(response.Parties, party)
	}
	return response, nil
}

// bindingsVersion is a digest of all bindings, so that a test may change them in any way.
func (s *partyService) bindingsVersion() (version uint64) {
	if s.versionless {
		return 0
	}
	for id, party := range s.parties {
		for _, binding := range party.Bindings {
			version += crc64.Checksum(fmt.Append(nil, id, binding.BindingId, binding.Revision), crc64.MakeTable(crc64.ECMA))
		}
	}
	return version
}

func (s *partyService) listBindingChanges(_ context.Context, request *partyv1.ListBindingChangesRequest) (*partyv1.ListBindingChangesResponse, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return &partyv1.ListBindingChangesResponse{Users: s.changes[request.Cursor:], Cursor: uint64(len(s.changes))}, nil
}

// holdRequest holds the nth request from now.
func (s *partyService) holdRequest(n int) *hold {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.hold = &hold{at: s.requests + n, reached: make(chan struct{}), release: make(chan struct{})}
	return s.hold
}

func (s *partyService) locked(fn func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	fn()
}

func (s *partyService) add(name string) *person {
	s.mu.Lock()
	defer s.mu.Unlock()
	who := &person{partyID: uuid.NewString(), userID: "user-" + name, binding: &partyv1.Binding{BindingId: uint64(len(s.parties) + 1), Revision: 1}}
	s.parties[who.partyID] = &partyv1.Party{
		PartyId: who.partyID, Revision: 1, AuthVersion: 1, Eligible: true,
		Bindings: []*partyv1.Binding{proto.CloneOf(who.binding)},
		Name:     &partyv1.Name{AssertedName: &name, Revision: 7},
	}
	return who
}

func (s *partyService) change(who *person, change func(*partyv1.Party)) {
	s.locked(func() {
		change(s.parties[who.partyID])
		s.parties[who.partyID].Revision++
	})
}

func (s *partyService) suspend(who *person) {
	s.change(who, func(party *partyv1.Party) { party.Eligible = false; party.AuthVersion++ })
}

// reviseBinding gives the binding a new revision, without telling the feed.
func (s *partyService) reviseBinding(who *person) {
	who.binding.Revision++
	s.change(who, func(party *partyv1.Party) { party.Bindings[0].Revision++ })
}

func (s *partyService) announceBindingOf(who *person) {
	s.locked(func() {
		s.changes = append(s.changes, &partyv1.UserReference{Provider: home.Provider, Instance: home.Instance, UserId: who.userID})
	})
}

// as gives the person's grant of a role, as the worker would resolve it now.
func (p *person) as(role string) *projectv1.ObservedGrant {
	return &projectv1.ObservedGrant{
		UserId: p.userID, Role: role, PartyId: p.partyID, BindingId: p.binding.BindingId, BindingRevision: p.binding.Revision,
	}
}
