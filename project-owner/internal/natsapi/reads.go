package natsapi

import (
	"cmp"
	"context"
	"crypto/sha256"
	"math"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	"roster.internal/contracts/projectv1"
	"roster.internal/project-owner/internal/project"
	"roster.internal/project-owner/internal/upkeep"
	"roster.internal/project-owner/internal/wire"
)

const (
	maxClaimsAtOnce = 64
	maxExtensions   = 256
)

func (a *API) claimReads(ctx context.Context, request *projectv1.ClaimReadsRequest) (*projectv1.ClaimReadsResponse, error) {
	instance, instanceErr := parseInstance(request)
	limit, limitErr := pageSize{usual: 1, most: maxClaimsAtOnce}.parseLimit(request.Limit)
	if err := cmp.Or(instanceErr, limitErr); err != nil {
		return nil, err
	}
	assignment, err := a.Upkeep.ClaimReads(ctx, instance, limit, request.UrgentOnly)
	if err != nil {
		return nil, err
	}
	return &projectv1.ClaimReadsResponse{Claims: each(assignment.Claims, claimOf), EnrolledScopes: assignment.EnrolledScopes}, nil
}

func (a *API) extendClaims(ctx context.Context, request *projectv1.ExtendClaimsRequest) (*projectv1.ExtendClaimsResponse, error) {
	claims, err := parseEach("claims", request.Claims, maxExtensions, parseClaim)
	if err != nil {
		return nil, err
	}
	lost, err := a.Upkeep.Extend(ctx, claims)
	if err != nil {
		return nil, err
	}
	return &projectv1.ExtendClaimsResponse{LostTokens: each(lost, func(claim project.Claim) string { return claim.Token.String() })}, nil
}

func (a *API) recordRead(ctx context.Context, request *projectv1.RecordReadRequest) (*projectv1.RecordReadResponse, error) {
	read, err := parseRead(request)
	if err != nil {
		return nil, err
	}
	outcome, err := a.Upkeep.Record(ctx, read)
	if err != nil {
		return nil, err
	}
	return &projectv1.RecordReadResponse{Outcome: string(outcome.Result), Revision: uint64(outcome.Revision), Failure: outcome.Reason}, nil
}

func parseRead(request *projectv1.RecordReadRequest) (read upkeep.Read, err error) {
	if read.Claim, err = parseClaim(request.Claim); err != nil {
		return read, err
	}
	content, err := proto.MarshalOptions{Deterministic: true}.Marshal(request)
	if err != nil {
		return read, err
	}
	read.Digest = sha256.Sum256(content)

	switch result := request.Result.(type) {
	case *projectv1.RecordReadRequest_Observation:
		observation, err := parseObservation(read.Claim, result.Observation)
		read.Observation = &observation
		return read, err
	case *projectv1.RecordReadRequest_Failure:
		read.Failure, err = project.ParseFailure(result.Failure)
		return read, err
	case *projectv1.RecordReadRequest_Released:
		return read, nil
	}
	return read, project.Errorf(project.Invalid, "give observation, failure or released")
}

func parseObservation(claim project.Claim, message *projectv1.Observation) (project.Observation, error) {
	// The body limit bounds the grants. Too many of them are the Project's failure, not the worker's.
	grants, err := parseEach("grants", message.GetGrants(), math.MaxInt, parseGrant)
	if !message.GetObservedAt().IsValid() {
		err = project.Errorf(project.Invalid, "observed_at is required")
	}
	observation := project.Observation{
		ExternalID: message.GetExternalId(),
		Source:     claim.Source.Deployment().Source(message.GetScope()),
		Name:       message.GetName(),
		Removed:    message.GetRemoved(),
		Grants:     grants,
		ObservedAt: message.GetObservedAt().AsTime(),
	}
	return observation, cmp.Or(err, observation.Source.Check(), project.CheckLabel("external_id", observation.ExternalID))
}

func parseGrant(message *projectv1.ObservedGrant) (row project.Row, err error) {
	row = project.Row{
		UserID:          message.UserId,
		UnsupportedRole: message.UnsupportedRole,
		Binding:         project.Binding{ID: message.BindingId, Revision: message.BindingRevision},
	}
	if row.Binding.ID > math.MaxInt64 || row.Binding.Revision > math.MaxInt64 {
		return row, project.Errorf(project.Invalid, "binding_id and binding_revision must be below 2^63")
	}
	if expires := message.ExpiresAt; expires != nil {
		// The zero time stands for "never", which is the opposite of what year 1 would mean.
		if row.ExpiresAt = expires.AsTime(); !expires.IsValid() || row.ExpiresAt.Year() == 1 {
			return row, project.Errorf(project.Invalid, "expires_at is out of range")
		}
	}
	if message.PartyId != "" {
		if row.Party, err = project.ParseUUID[project.PartyID]("party_id", message.PartyId); err != nil {
			return row, err
		}
	}
	row.Role, err = project.ParseRole(message.Role)
	return row, err
}

func parseClaim(message *projectv1.Claim) (project.Claim, error) {
	token, tokenErr := project.ParseUUID[project.Token]("token", message.GetToken())
	source, sourceErr := parseSource(message.GetSource())
	claim := project.Claim{
		Token:            token,
		Source:           source,
		Generation:       project.Generation(message.GetGeneration()),
		Sequence:         project.Sequence(message.GetSequence()),
		ExpectedRevision: project.Revision(message.GetExpectedRevision()),
	}
	var idErr error
	if message.GetProjectId() != "" {
		claim.Project, idErr = parseProjectID(message)
	}
	return claim, cmp.Or(tokenErr, sourceErr, idErr)
}

func claimOf(claim project.Claim) *projectv1.Claim {
	return &projectv1.Claim{
		Token:            claim.Token.String(),
		Source:           wire.Source(claim.Source),
		Generation:       uint64(claim.Generation),
		Sequence:         uint64(claim.Sequence),
		Lease:            durationpb.New(project.LeaseTime),
		ProjectId:        textOrEmpty(claim.Project),
		ExternalId:       claim.ExternalID,
		ExpectedRevision: uint64(claim.ExpectedRevision),
		Urgent:           claim.Urgent,
	}
}
