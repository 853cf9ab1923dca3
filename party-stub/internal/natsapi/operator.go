package natsapi

import (
	"context"

	"google.golang.org/protobuf/types/known/timestamppb"

	"roster.internal/contracts/partyv1"
	"roster.internal/party-stub/internal/party"
)

func (a *API) setSuspended(ctx context.Context, request *partyv1.SetSuspendedRequest) (*partyv1.SetSuspendedResponse, error) {
	id, err := parseID(request.GetPartyId())
	if err != nil {
		return nil, err
	}
	change := a.Store.Reinstate
	if request.GetSuspended() {
		change = a.Store.Suspend
	}
	record, err := change(ctx, id)
	if err != nil {
		return nil, err
	}
	return &partyv1.SetSuspendedResponse{Party: wireParty(record)}, nil
}

func (a *API) setProjectionState(ctx context.Context, request *partyv1.SetProjectionStateRequest) (*partyv1.SetProjectionStateResponse, error) {
	id, err := parseID(request.GetPartyId())
	if err != nil {
		return nil, err
	}
	state := party.Projection(request.GetState())
	if state != party.Pending && state != party.Superseded {
		return nil, invalid("state must be %s or %s", party.Pending, party.Superseded)
	}
	return &partyv1.SetProjectionStateResponse{}, a.Store.SetProjection(ctx, id, state)
}

func (a *API) setBindingRevoked(ctx context.Context, request *partyv1.SetBindingRevokedRequest) (*partyv1.SetBindingRevokedResponse, error) {
	reference := request.GetUser()
	key, err := userKey(reference.GetProvider(), reference.GetInstance(), reference.GetUserId())
	if err != nil {
		return nil, err
	}
	user, err := a.Store.SetRevoked(ctx, key, request.GetRevoked())
	if err != nil {
		return nil, err
	}
	return &partyv1.SetBindingRevokedResponse{Binding: wireUser(user)}, nil
}

func (a *API) findPerson(ctx context.Context, request *partyv1.FindPersonRequest) (*partyv1.FindPersonResponse, error) {
	if err := required("query", request.GetQuery(), maxSubject); err != nil {
		return nil, err
	}
	records, users, err := a.Store.Find(ctx, request.GetQuery())
	if err != nil {
		return nil, err
	}
	response := &partyv1.FindPersonResponse{}
	for _, record := range records {
		response.Parties = append(response.Parties, &partyv1.PartyRecord{
			Party: wireParty(record), Issuer: record.Issuer, Subject: record.Subject, LastSignInAt: timestamppb.New(record.LastSignIn),
		})
	}
	for _, user := range users {
		response.Bindings = append(response.Bindings, wireUser(user))
	}
	return response, nil
}

func (a *API) getBindingSummary(ctx context.Context, _ *partyv1.GetBindingSummaryRequest) (*partyv1.GetBindingSummaryResponse, error) {
	summary, err := a.Store.Summarise(ctx)
	if err != nil {
		return nil, err
	}
	users := map[string]uint32{}
	for state, count := range summary.Users {
		users[string(state)] = count
	}
	return &partyv1.GetBindingSummaryResponse{
		TrustedIssuer:         a.Trust.Issuer,
		UsernameClaim:         a.Trust.Claim,
		Parties:               summary.Parties,
		PartiesWithBinding:    summary.PartiesWithBinding,
		PartiesOfOtherIssuers: summary.PartiesOfOtherIssuers,
		Users:                 users,
	}, nil
}

func wireUser(user party.User) *partyv1.BindingRecord {
	record := &partyv1.BindingRecord{User: wireKey(user.UserKey), Username: user.Username, State: string(user.State), Revision: user.Binding.Revision}
	if user.Party != (party.ID{}) {
		record.PartyId = user.Party.String()
	}
	return record
}
