package natsapi

import (
	"cmp"
	"context"

	"roster.internal/contracts/projectv1"
	"roster.internal/project-owner/internal/access"
	"roster.internal/project-owner/internal/project"
	"roster.internal/project-owner/internal/wire"
)

const maxChecks = 100

func (a *API) checkCapability(ctx context.Context, request *projectv1.CheckProjectCapabilityRequest) (*projectv1.CheckProjectCapabilityResponse, error) {
	question, err := parseQuestion(request)
	if err != nil {
		return nil, err
	}
	answer := &a.Checker.Check(ctx, question)[0]
	if answer.Err != nil {
		return nil, answer.Err
	}
	return decisionOf(answer), nil
}

func (a *API) checkCapabilities(ctx context.Context, request *projectv1.CheckProjectCapabilitiesRequest) (*projectv1.CheckProjectCapabilitiesResponse, error) {
	if len(request.Checks) == 0 || len(request.Checks) > maxChecks {
		return nil, project.Errorf(project.Invalid, "checks must hold 1 to %d items", maxChecks)
	}
	results := make([]*projectv1.CheckResult, len(request.Checks))
	questions := make([]access.Question, 0, len(results))
	for i, check := range request.Checks {
		if question, err := parseQuestion(check); err != nil {
			results[i] = a.resultOf(ctx, &access.Answer{Err: err})
		} else {
			questions = append(questions, question)
		}
	}
	answers := a.Checker.Check(ctx, questions...)
	for i := range results {
		if results[i] == nil {
			results[i], answers = a.resultOf(ctx, &answers[0]), answers[1:]
		}
	}
	return &projectv1.CheckProjectCapabilitiesResponse{Results: results}, nil
}

func parseQuestion(request *projectv1.CheckProjectCapabilityRequest) (access.Question, error) {
	id, idErr := parseProjectID(request)
	party, partyErr := project.ParseUUID[project.PartyID]("party_id", request.PartyId)
	capability, capabilityErr := project.ParseCapability(request.Capability)
	return access.Question{Project: id, Party: party, Capability: capability, AuthVersion: request.AuthVersion}, cmp.Or(idErr, partyErr, capabilityErr)
}

func decisionOf(answer *access.Answer) *projectv1.CheckProjectCapabilityResponse {
	decision := &projectv1.CheckProjectCapabilityResponse{
		Allowed:         answer.Allowed(),
		Reason:          string(answer.Reason),
		ProjectRevision: uint64(answer.Standing.Revision),
		PartyRevision:   answer.Party.Revision,
		AuthVersion:     answer.Party.AuthVersion,
	}
	if decision.Allowed {
		decision.Evidence, decision.ValidUntil = wire.Evidence(&answer.Standing.Head), wire.Time(answer.ValidUntil)
	}
	return decision
}

func (a *API) resultOf(ctx context.Context, answer *access.Answer) *projectv1.CheckResult {
	if answer.Err != nil {
		return &projectv1.CheckResult{Outcome: &projectv1.CheckResult_Error{Error: a.server.Failure(ctx, projectv1.CheckProjectCapabilities.Name, answer.Err).Proto()}}
	}
	return &projectv1.CheckResult{Outcome: &projectv1.CheckResult_Decision{Decision: decisionOf(answer)}}
}
