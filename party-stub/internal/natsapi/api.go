// Package natsapi serves the Party contract: wire types in, plain values out.
package natsapi

import (
	"errors"
	"slices"

	"roster.internal/contracts/broker"
	"roster.internal/contracts/partyv1"
	"roster.internal/party-stub/internal/party"
	"roster.internal/party-stub/internal/postgres"
	"roster.internal/shared/rpc"
)

// API answers the Party operations.
type API struct {
	Store  *postgres.Store
	Trust  party.Trust
	Policy *partyv1.Policy
}

// Register adds every operation to the server.
func (a *API) Register(server *rpc.Server) {
	small := rpc.Limits{InFlight: 128, BodyBytes: 4 << 10}
	operator := rpc.Limits{InFlight: 4, BodyBytes: 4 << 10}

	rpc.Handle(server, partyv1.GetParties, rpc.Limits{InFlight: 1024, BodyBytes: 64 << 10}, a.getParties)
	rpc.Handle(server, partyv1.SignIn, rpc.Limits{InFlight: 512, BodyBytes: 96 << 10}, a.signIn)
	rpc.Handle(server, partyv1.AcceptPolicy, small, a.acceptPolicy)
	rpc.Handle(server, partyv1.EndSessions, small, a.endSessions)
	rpc.Handle(server, partyv1.ResolveBindings, rpc.Limits{InFlight: 256, BodyBytes: 512 << 10}, a.resolveBindings)
	rpc.Handle(server, partyv1.ListBindingChanges, small, a.listBindingChanges)
	rpc.Handle(server, partyv1.SetSuspended, small, a.setSuspended)
	rpc.Handle(server, partyv1.SetProjectionState, small, a.setProjectionState)
	rpc.Handle(server, partyv1.SetBindingRevoked, small, a.setBindingRevoked)
	rpc.Handle(server, partyv1.FindPerson, operator, a.findPerson)
	rpc.Handle(server, partyv1.GetBindingSummary, operator, a.getBindingSummary)
	server.Public = public
}

// Grants gives what the suite's own callers may use, with the extra grants added.
func Grants(extra string) (rpc.Grants, error) {
	grants := rpc.Grants{
		broker.OwnerCaller:  {partyv1.GetParties.Name, partyv1.ListBindingChanges.Name},
		broker.WorkerCaller: {partyv1.ResolveBindings.Name},
		broker.EdgeCaller:   {partyv1.SignIn.Name, partyv1.GetParties.Name, partyv1.AcceptPolicy.Name, partyv1.EndSessions.Name},
		broker.OperatorCaller: {
			partyv1.GetParties.Name, partyv1.EndSessions.Name, partyv1.SetSuspended.Name, partyv1.SetProjectionState.Name,
			partyv1.SetBindingRevoked.Name, partyv1.FindPerson.Name, partyv1.GetBindingSummary.Name,
		},
	}
	// Every operation has a caller in the suite.
	var operations []string
	for _, granted := range grants {
		operations = slices.Concat(operations, granted)
	}
	return grants, grants.Extend(extra, operations, nil)
}

func public(err error) *broker.Error {
	for known, code := range map[error]broker.Code{
		party.ErrUnknownParty: broker.NotFound,
		party.ErrUnknownUser:  broker.NotFound,
		party.ErrNotCurrent:   broker.Unauthenticated,
	} {
		if errors.Is(err, known) {
			return broker.Errorf(code, "%s", known)
		}
	}
	failure, _ := errors.AsType[*broker.Error](err)
	return failure
}
