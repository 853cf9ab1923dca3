package natsapi

import (
	"cmp"
	"context"

	"roster.internal/contracts/projectv1"
	"roster.internal/project-owner/internal/project"
	"roster.internal/project-owner/internal/upkeep"
	"roster.internal/project-owner/internal/wire"
)

func (a *API) enrolSource(ctx context.Context, request *projectv1.EnrolSourceRequest) (*projectv1.EnrolSourceResponse, error) {
	source, err := parseSource(request.Source)
	if err == nil && request.Label != "" {
		err = project.CheckLabel("label", request.Label)
	}
	if err != nil {
		return nil, err
	}
	var amendment upkeep.Amendment
	if request.AtStart {
		amendment, err = a.Upkeep.EnrolAtStart(ctx, source)
	} else {
		amendment, err = a.Upkeep.Enrol(ctx, source, request.Label)
	}
	if err != nil {
		return nil, err
	}
	return &projectv1.EnrolSourceResponse{Enrolment: enrolmentOf(amendment.Source), Changed: amendment.Changed}, nil
}

func (a *API) withdrawSource(ctx context.Context, request *projectv1.WithdrawSourceRequest) (*projectv1.WithdrawSourceResponse, error) {
	source, err := parseSource(request.Source)
	if err != nil {
		return nil, err
	}
	amendment, err := a.Upkeep.Withdraw(ctx, source)
	if err != nil {
		return nil, err
	}
	return &projectv1.WithdrawSourceResponse{Enrolment: enrolmentOf(amendment.Source), Changed: amendment.Changed}, nil
}

func enrolmentOf(source *project.ManagedSource) *projectv1.Enrolment {
	return &projectv1.Enrolment{
		Source: wire.Source(source.Source), Label: source.Label, Generation: uint64(source.Generation), Withdrawn: source.Withdrawn,
	}
}

func (a *API) probeProject(ctx context.Context, request *projectv1.ProbeProjectRequest) (*projectv1.ProbeProjectResponse, error) {
	id, idErr := parseProjectID(request)
	receiptID, receiptErr := project.ParseUUID[project.Token]("receipt_id", request.ReceiptId)
	if err := cmp.Or(idErr, receiptErr); err != nil {
		return nil, err
	}
	replayed, err := a.Upkeep.Probe(ctx, id, project.Generation(request.ExpectedGeneration), receiptID)
	return &projectv1.ProbeProjectResponse{Replayed: replayed}, err
}

func (a *API) setProjectWithdrawn(ctx context.Context, request *projectv1.SetProjectWithdrawnRequest) (*projectv1.SetProjectWithdrawnResponse, error) {
	id, err := parseProjectID(request)
	if err != nil {
		return nil, err
	}
	changed, err := a.Upkeep.SetWithdrawn(ctx, id, request.Withdrawn)
	return &projectv1.SetProjectWithdrawnResponse{Changed: changed}, err
}

func (a *API) closeProject(ctx context.Context, request *projectv1.CloseProjectRequest) (*projectv1.CloseProjectResponse, error) {
	id, err := parseProjectID(request)
	if err != nil {
		return nil, err
	}
	changed, err := a.Upkeep.Close(ctx, id)
	return &projectv1.CloseProjectResponse{Changed: changed}, err
}
