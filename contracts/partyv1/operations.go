// Package partyv1 is what Roster needs from a platform's Party service.
package partyv1

import "roster.internal/contracts/broker"

// What the other services call.
var (
	GetParties         = broker.NewOperation[GetPartiesRequest, GetPartiesResponse](broker.PartyService, "GetParties")
	SignIn             = broker.NewOperation[SignInRequest, SignInResponse](broker.PartyService, "SignIn")
	AcceptPolicy       = broker.NewOperation[AcceptPolicyRequest, AcceptPolicyResponse](broker.PartyService, "AcceptPolicy")
	EndSessions        = broker.NewOperation[EndSessionsRequest, EndSessionsResponse](broker.PartyService, "EndSessions")
	ResolveBindings    = broker.NewOperation[ResolveBindingsRequest, ResolveBindingsResponse](broker.PartyService, "ResolveBindings")
	ListBindingChanges = broker.NewOperation[ListBindingChangesRequest, ListBindingChangesResponse](broker.PartyService, "ListBindingChanges")
)

// What only the operator calls.
var (
	SetSuspended       = broker.NewOperation[SetSuspendedRequest, SetSuspendedResponse](broker.PartyService, "SetSuspended")
	SetProjectionState = broker.NewOperation[SetProjectionStateRequest, SetProjectionStateResponse](broker.PartyService, "SetProjectionState")
	SetBindingRevoked  = broker.NewOperation[SetBindingRevokedRequest, SetBindingRevokedResponse](broker.PartyService, "SetBindingRevoked")
	FindPerson         = broker.NewOperation[FindPersonRequest, FindPersonResponse](broker.PartyService, "FindPerson")
	GetBindingSummary  = broker.NewOperation[GetBindingSummaryRequest, GetBindingSummaryResponse](broker.PartyService, "GetBindingSummary")
)

// MaxBatch is the most Parties or provider users in one request.
const MaxBatch = 1000
