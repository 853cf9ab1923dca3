// Package sourcev1 is the source worker's API. It is the same for every provider.
package sourcev1

import "roster.internal/contracts/broker"

// The worker's operations.
var (
	ListInvitations = broker.NewOperation[ListInvitationsRequest, ListInvitationsResponse](broker.SourceService, "ListInvitations")
	Diagnose        = broker.NewOperation[DiagnoseRequest, DiagnoseResponse](broker.SourceService, "Diagnose")
)
