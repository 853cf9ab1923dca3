package owner

import (
	"fmt"

	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"roster.internal/contracts/projectv1"
	"roster.internal/source-worker/internal/acquire"
	"roster.internal/source-worker/internal/notice"
	"roster.internal/source-worker/internal/source"
)

func (c *Client) source(scope source.ID) *projectv1.Source {
	return &projectv1.Source{Provider: c.instance.Provider, Instance: c.instance.Name, Scope: scope.String()}
}

func claimFromWire(wire *projectv1.Claim) (acquire.Claim, error) {
	claim := acquire.Claim{
		Token:            wire.GetToken(),
		Generation:       wire.GetGeneration(),
		Sequence:         wire.GetSequence(),
		Lease:            wire.GetLease().AsDuration(),
		ProjectID:        wire.GetProjectId(),
		ExpectedRevision: wire.GetExpectedRevision(),
		Urgent:           wire.GetUrgent(),
	}
	var err error
	if claim.Scope, err = source.ParseID(wire.GetSource().GetScope()); err != nil {
		return acquire.Claim{}, fmt.Errorf("the enrolled scope %q is %w", wire.GetSource().GetScope(), err)
	}
	if claim.ProjectID != "" {
		if claim.External, err = source.ParseID(wire.GetExternalId()); err != nil {
			return acquire.Claim{}, fmt.Errorf("the external id of Project %s is %w", claim.ProjectID, err)
		}
	}
	return claim, nil
}

func (c *Client) claim(claim acquire.Claim) *projectv1.Claim {
	wire := &projectv1.Claim{
		Token:            claim.Token,
		Source:           c.source(claim.Scope),
		Generation:       claim.Generation,
		Sequence:         claim.Sequence,
		Lease:            durationpb.New(claim.Lease),
		ProjectId:        claim.ProjectID,
		ExpectedRevision: claim.ExpectedRevision,
		Urgent:           claim.Urgent,
	}
	if claim.ProjectID != "" {
		wire.ExternalId = claim.External.String()
	}
	return wire
}

func observationToWire(observation acquire.Observation) *projectv1.Observation {
	wire := &projectv1.Observation{
		ExternalId: observation.ID.String(),
		Scope:      observation.Scope.String(),
		Name:       observation.Name,
		Removed:    observation.Removed,
		Grants:     make([]*projectv1.ObservedGrant, len(observation.Rows)),
		ObservedAt: timestamppb.New(observation.At),
	}
	for i, row := range observation.Rows {
		grant := &projectv1.ObservedGrant{UserId: row.User.String()}
		if row.Role.Supported {
			grant.Role = row.Role.Name
		} else {
			grant.UnsupportedRole = row.Role.Name
		}
		if !row.Expires.IsZero() {
			grant.ExpiresAt = timestamppb.New(row.Expires)
		}
		if row.Binding != (source.Binding{}) {
			grant.PartyId, grant.BindingId, grant.BindingRevision = row.Binding.Party.String(), row.Binding.ID, row.Binding.Revision
		}
		wire.Grants[i] = grant
	}
	return wire
}

func (c *Client) delivery(delivery notice.Delivery) *projectv1.Delivery {
	return &projectv1.Delivery{
		Provider: c.instance.Provider, Instance: c.instance.Name, Identity: delivery.Identity, Fingerprint: delivery.Fingerprint[:],
	}
}

func (c *Client) noticeToWire(delivery notice.Delivery, location notice.Location) *projectv1.RecordNoticeRequest {
	wire := &projectv1.RecordNoticeRequest{Delivery: c.delivery(delivery)}
	switch hint := delivery.Hint; {
	case hint.Malformed != "":
		wire.Subject = &projectv1.RecordNoticeRequest_Malformed{Malformed: hint.Malformed}
	case !hint.Project.IsZero():
		project := &projectv1.NoticedProject{ExternalId: hint.Project.String()}
		if location.Absence != nil {
			project.Answer = &projectv1.NoticedProject_Unavailable{Unavailable: string(acquire.FailureOf(location.Absence))}
		} else {
			project.Answer = &projectv1.NoticedProject_Scope{Scope: location.Scope.String()}
		}
		wire.Subject = &projectv1.RecordNoticeRequest_Project{Project: project}
	case !hint.User.IsZero():
		wire.Subject = &projectv1.RecordNoticeRequest_UserId{UserId: hint.User.String()}
	default:
		wire.Subject = &projectv1.RecordNoticeRequest_Irrelevant{Irrelevant: true}
	}
	return wire
}
