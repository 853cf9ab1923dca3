package natsapi

import (
	"cmp"
	"context"

	"roster.internal/contracts/partyv1"
	"roster.internal/party-stub/internal/party"
)

func (a *API) resolveBindings(ctx context.Context, request *partyv1.ResolveBindingsRequest) (*partyv1.ResolveBindingsResponse, error) {
	reports, err := parseReports(request)
	if err != nil {
		return nil, err
	}
	users, err := a.Store.Resolve(ctx, reports)
	if err != nil {
		return nil, err
	}
	resolutions, bindings := slab[partyv1.Resolution](len(users)), make([]partyv1.Binding, len(users))
	for i, user := range users {
		if user.State == party.Established {
			bindings[i].BindingId, bindings[i].Revision = user.Binding.ID, user.Binding.Revision
			resolutions[i].PartyId, resolutions[i].Binding = user.Party.String(), &bindings[i]
		}
	}
	return &partyv1.ResolveBindingsResponse{Resolutions: resolutions}, nil
}

func parseReports(request *partyv1.ResolveBindingsRequest) ([]party.Report, error) {
	users := request.GetUsers()
	if len(users) > partyv1.MaxBatch {
		return nil, invalid("more than %d users", partyv1.MaxBatch)
	}
	reports, seen := make([]party.Report, len(users)), make(map[string]bool, len(users))
	for i, user := range users {
		key, err := userKey(request.GetProvider(), request.GetInstance(), user.GetUserId())
		if err := cmp.Or(err, storable("username", user.GetUsername(), maxUsername)); err != nil {
			return nil, err
		}
		if seen[key.UserID] {
			return nil, invalid("user_id %q is given twice", key.UserID)
		}
		seen[key.UserID] = true
		reports[i] = party.Report{UserKey: key, Username: user.GetUsername()}
	}
	return reports, nil
}

func (a *API) listBindingChanges(ctx context.Context, request *partyv1.ListBindingChangesRequest) (*partyv1.ListBindingChangesResponse, error) {
	keys, cursor, err := a.Store.Changes(ctx, request.GetCursor(), partyv1.MaxBatch)
	if err != nil {
		return nil, err
	}
	response := &partyv1.ListBindingChangesResponse{Cursor: cursor}
	for _, key := range keys {
		response.Users = append(response.Users, wireKey(key))
	}
	return response, nil
}

func wireKey(key party.UserKey) *partyv1.UserReference {
	return &partyv1.UserReference{Provider: key.Instance.Provider, Instance: key.Instance.Name, UserId: key.UserID}
}
