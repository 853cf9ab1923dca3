package natsapi

import (
	"cmp"
	"context"

	"roster.internal/contracts/broker"
	"roster.internal/contracts/partyv1"
	"roster.internal/party-stub/internal/party"
)

func (a *API) getParties(ctx context.Context, request *partyv1.GetPartiesRequest) (*partyv1.GetPartiesResponse, error) {
	if len(request.GetPartyIds()) > partyv1.MaxBatch {
		return nil, invalid("more than %d party_ids", partyv1.MaxBatch)
	}
	ids := make([]party.ID, len(request.GetPartyIds()))
	for i, text := range request.GetPartyIds() {
		var err error
		if ids[i], err = parseID(text); err != nil {
			return nil, err
		}
	}
	standings, bindingsVersion, err := a.Store.Standings(ctx, ids)
	if err != nil {
		return nil, err
	}
	response := &partyv1.GetPartiesResponse{Parties: wireParties(request, standings), BindingsVersion: uint64(bindingsVersion)}
	if request.GetWithPolicy() {
		response.Policy = a.Policy
	}
	return response, nil
}

// wireParties is on the path of every capability check, so it allocates the messages of each kind together.
func wireParties(request *partyv1.GetPartiesRequest, standings []*party.Standing) []*partyv1.Party {
	var bindingCount, nameCount int
	for _, standing := range standings {
		if standing != nil && request.GetWithBindings() {
			bindingCount += len(standing.Bindings)
		}
	}
	if request.GetWithNames() {
		nameCount = len(standings)
	}
	parties, bindings, names := slab[partyv1.Party](len(standings)), slab[partyv1.Binding](bindingCount), make([]partyv1.Name, nameCount)

	for i, standing := range standings {
		wire := parties[i]
		wire.PartyId = request.GetPartyIds()[i]
		if standing == nil {
			continue
		}
		wire.Revision, wire.AuthVersion, wire.Eligible = uint64(standing.Revision), uint64(standing.AuthVersion), standing.Eligible
		wire.PolicyAccepted = request.GetWithPolicy() && standing.PolicyAccepted
		if request.GetWithBindings() {
			wire.Bindings, bindings = bindings[:len(standing.Bindings)], bindings[len(standing.Bindings):]
			for j, binding := range standing.Bindings {
				wire.Bindings[j].BindingId, wire.Bindings[j].Revision = binding.ID, binding.Revision
			}
		}
		if request.GetWithNames() && standing.ShowsName() {
			wire.Name = &names[i]
			wire.Name.Revision = uint64(standing.NameRevision)
			if standing.Name != "" {
				wire.Name.AssertedName = &standing.Name
			}
		}
	}
	return parties
}

func slab[T any](n int) []*T {
	values, pointers := make([]T, n), make([]*T, n)
	for i := range values {
		pointers[i] = &values[i]
	}
	return pointers
}

// wireParty gives all that the record knows of a Party.
func wireParty(record party.Record) *partyv1.Party {
	everything := &partyv1.GetPartiesRequest{PartyIds: []string{record.ID.String()}, WithBindings: true, WithNames: true, WithPolicy: true}
	return wireParties(everything, []*party.Standing{&record.Standing})[0]
}

func (a *API) signIn(ctx context.Context, request *partyv1.SignInRequest) (*partyv1.SignInResponse, error) {
	login := party.Login{Issuer: request.GetIssuer(), Subject: request.GetSubject()}
	if err := cmp.Or(
		required("issuer", login.Issuer, maxIssuer),
		required("subject", login.Subject, maxSubject),
		checkClaims(request.GetClaims()),
	); err != nil {
		return nil, err
	}
	record, err := a.Store.SignIn(ctx, a.Trust.Identify(login, request.GetClaims()))
	if err != nil {
		return nil, err
	}
	return &partyv1.SignInResponse{Party: wireParty(record)}, nil
}

func (a *API) acceptPolicy(ctx context.Context, request *partyv1.AcceptPolicyRequest) (*partyv1.AcceptPolicyResponse, error) {
	id, err := parseID(request.GetPartyId())
	if err != nil {
		return nil, err
	}
	if request.GetVersion() != a.Policy.GetVersion() {
		return nil, broker.Errorf(broker.Conflict, "the current policy is version %s", a.Policy.GetVersion())
	}
	return &partyv1.AcceptPolicyResponse{}, a.Store.AcceptPolicy(ctx, id, request.GetAuthVersion())
}

func (a *API) endSessions(ctx context.Context, request *partyv1.EndSessionsRequest) (*partyv1.EndSessionsResponse, error) {
	id, err := parseID(request.GetPartyId())
	if err != nil {
		return nil, err
	}
	record, err := a.Store.EndSessions(ctx, id)
	if err != nil {
		return nil, err
	}
	return &partyv1.EndSessionsResponse{Party: wireParty(record)}, nil
}
