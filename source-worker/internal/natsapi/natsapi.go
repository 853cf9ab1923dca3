// Package natsapi serves the worker's broker operations.
package natsapi

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/google/uuid"
	"github.com/prometheus/client_golang/prometheus"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"roster.internal/contracts/broker"
	"roster.internal/contracts/sourcev1"
	"roster.internal/shared/rpc"
	"roster.internal/source-worker/internal/acquire"
	"roster.internal/source-worker/internal/notice"
	"roster.internal/source-worker/internal/source"
)

// Provider is what a provider's adapter tells the operator.
type Provider interface {
	// TokenExpiry is zero unless the token says.
	TokenExpiry() time.Time
	RequestTime() time.Duration
	UnknownRoles(ctx context.Context, job *source.Job) ([]string, error)
}

// API answers for one provider instance.
type API struct {
	Instance source.Instance
	Worker   *acquire.Worker
	Provider Provider
	// Notices is nil when webhooks are off.
	Notices     *notice.Stream
	RateLimit   float64
	Concurrency int
}

// Server makes the server of the operations.
func (a *API) Server(client *broker.Client, log *slog.Logger, metrics prometheus.Registerer) *rpc.Server {
	server := rpc.NewServer(client, rpc.Grants{
		broker.OwnerCaller:    {sourcev1.ListInvitations.Name},
		broker.OperatorCaller: {sourcev1.Diagnose.Name},
	}, log, metrics)
	server.Queue = a.Instance.Provider + "/" + a.Instance.Name
	// A read is about four requests at a quarter of the rate, so this many take some two seconds. More are refused at once.
	waiting := min(max(int(a.RateLimit/8), 2), 256)
	rpc.Handle(server, sourcev1.ListInvitations, rpc.Limits{InFlight: waiting, BodyBytes: 4 << 10}, a.listInvitations)
	rpc.Handle(server, sourcev1.Diagnose, rpc.Limits{InFlight: 4, BodyBytes: 1 << 10}, a.diagnose)
	return server
}

func (a *API) listInvitations(ctx context.Context, request *sourcev1.ListInvitationsRequest) (*sourcev1.ListInvitationsResponse, error) {
	projectID, badProject := uuid.Parse(request.GetProjectId())
	scope, badScope := source.ParseID(request.GetScope())
	external, badExternal := source.ParseID(request.GetExternalId())
	if errors.Join(badProject, badScope, badExternal) != nil || scope.IsZero() {
		return nil, broker.Errorf(broker.InvalidArgument, "project_id, scope and external_id must be UUIDs")
	}
	if (source.Instance{Provider: request.GetProvider(), Name: request.GetInstance()}) != a.Instance {
		return nil, rpc.ErrNotOurs
	}

	invitations, err := a.Worker.Invitations(ctx, projectID, scope, external)
	if err != nil {
		return nil, fmt.Errorf("invitations of Project %s: %w", projectID, err)
	}
	response := &sourcev1.ListInvitationsResponse{}
	for _, invitation := range invitations {
		item := &sourcev1.Invitation{
			InvitationId:   invitation.ID.String(),
			RecipientEmail: invitation.Email,
			ExpiresAt:      timestamppb.New(invitation.Expires),
		}
		if invitation.Role.Supported {
			item.Role = invitation.Role.Name
		}
		response.Items = append(response.Items, item)
	}
	return response, nil
}

func (a *API) diagnose(ctx context.Context, _ *sourcev1.DiagnoseRequest) (*sourcev1.DiagnoseResponse, error) {
	outage, unreachable := a.Worker.Diagnose(ctx)
	response := &sourcev1.DiagnoseResponse{
		Provider:          a.Instance.Provider,
		Instance:          a.Instance.Name,
		Outage:            string(outage.Cause),
		OutageDetail:      outage.Detail,
		RateLimit:         a.RateLimit,
		Concurrency:       uint32(a.Concurrency),
		RequestTime:       durationpb.New(a.Provider.RequestTime()),
		NoticesEnabled:    a.Notices != nil,
		UnreachableScopes: map[string]string{},
	}
	for scope, reason := range unreachable {
		response.UnreachableScopes[scope.String()] = reason
	}
	if expiry := a.Provider.TokenExpiry(); !expiry.IsZero() {
		response.TokenExpiresAt = timestamppb.New(expiry)
	}

	var err error
	if a.Notices != nil {
		if response.NoticeBacklog, err = a.Notices.Backlog(ctx); err != nil {
			return nil, fmt.Errorf("count the notices: %w", err)
		}
	}
	if outage.Cause == "" || outage.Cause == acquire.PartyDown {
		// Reading roles is not among the rights that the token must have.
		response.UnknownMappedRoles, err = a.Provider.UnknownRoles(ctx, &source.Job{Priority: source.Urgent})
		if err != nil && !source.Absent(err) {
			return nil, fmt.Errorf("check the role mapping: %w", err)
		}
	}
	return response, nil
}
