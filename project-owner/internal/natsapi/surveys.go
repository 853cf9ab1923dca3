package natsapi

import (
	"cmp"
	"context"

	"roster.internal/contracts/projectv1"
	"roster.internal/project-owner/internal/project"
	"roster.internal/project-owner/internal/upkeep"
)

const (
	maxInventoryPart = 5000
	maxConfirmations = 200
)

func (a *API) claimSurvey(ctx context.Context, request *projectv1.ClaimSurveyRequest) (*projectv1.ClaimSurveyResponse, error) {
	instance, err := parseInstance(request)
	if err != nil {
		return nil, err
	}
	assignment, err := a.Upkeep.ClaimSurvey(ctx, instance)
	if err != nil || assignment == nil {
		return &projectv1.ClaimSurveyResponse{}, err
	}
	return &projectv1.ClaimSurveyResponse{Claim: claimOf(assignment.Claim), Sweep: assignment.Sweep}, nil
}

func (a *API) recordInventory(ctx context.Context, request *projectv1.RecordInventoryRequest) (*projectv1.RecordInventoryResponse, error) {
	claim, claimErr := parseClaim(request.Claim)
	externalIDs, idErr := parseEach("external_ids", request.ExternalIds, maxInventoryPart, func(id string) (string, error) {
		return id, project.CheckLabel("external_id", id)
	})
	if err := cmp.Or(claimErr, idErr); err != nil {
		return nil, err
	}
	scheduled, err := a.Upkeep.RecordInventory(ctx, claim, externalIDs)
	return &projectv1.RecordInventoryResponse{Scheduled: uint32(scheduled)}, err
}

func (a *API) confirmSweep(ctx context.Context, request *projectv1.ConfirmSweepRequest) (*projectv1.ConfirmSweepResponse, error) {
	claim, err := parseClaim(request.Claim)
	if err != nil {
		return nil, err
	}
	observations, err := parseEach("observations", request.Observations, maxConfirmations, func(message *projectv1.Observation) (project.Observation, error) {
		return parseObservation(claim, message)
	})
	if err != nil {
		return nil, err
	}
	confirmed, err := a.Upkeep.ConfirmSweep(ctx, claim, observations)
	return &projectv1.ConfirmSweepResponse{Confirmed: uint32(confirmed)}, err
}

func (a *API) finishSurvey(ctx context.Context, request *projectv1.FinishSurveyRequest) (*projectv1.FinishSurveyResponse, error) {
	claim, err := parseClaim(request.Claim)
	end := upkeep.SurveyEnd{Released: request.Released, Requests: request.Requests}
	if err == nil && request.Failure != "" {
		end.Failure, err = project.ParseFailure(request.Failure)
	}
	if err != nil {
		return nil, err
	}
	return &projectv1.FinishSurveyResponse{}, a.Upkeep.FinishSurvey(ctx, claim, end)
}
