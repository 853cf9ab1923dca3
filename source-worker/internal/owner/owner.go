// Package owner is the worker's client of the project owner.
package owner

import (
	"context"
	"errors"
	"fmt"
	"time"

	"roster.internal/contracts/broker"
	"roster.internal/contracts/projectv1"
	"roster.internal/source-worker/internal/acquire"
	"roster.internal/source-worker/internal/notice"
	"roster.internal/source-worker/internal/source"
)

// A call that a dead replica swallowed is given up well inside a lease. Batches get longer.
const (
	callTimeout  = 2 * time.Second
	batchTimeout = 6 * time.Second
)

// Client speaks for one provider instance.
type Client struct {
	broker   *broker.Client
	instance source.Instance
}

// New makes a Client.
func New(client *broker.Client, instance source.Instance) *Client { return &Client{client, instance} }

func call[Req, Resp any](ctx context.Context, c *Client, timeout time.Duration, op broker.Operation[Req, Resp], request *Req) (*Resp, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	response, err := op.Call(ctx, c.broker, request)
	switch broker.CodeOf(err) {
	case "":
		return response, nil
	case broker.Conflict, broker.NotFound:
		return nil, fmt.Errorf("%s: %w: %w", op.Name, acquire.ErrClaimLost, err)
	case broker.InvalidArgument:
		return nil, fmt.Errorf("%s: %w: %w", op.Name, acquire.ErrRefused, err)
	default:
		return nil, fmt.Errorf("%s: %w", op.Name, err)
	}
}

// Enrol implements acquire.Owner.
func (c *Client) Enrol(ctx context.Context, scope source.ID) error {
	_, err := call(ctx, c, callTimeout, projectv1.EnrolSource, &projectv1.EnrolSourceRequest{Source: c.source(scope), AtStart: true})
	return err
}

// ClaimReads implements acquire.Owner.
func (c *Client) ClaimReads(ctx context.Context, limit int, urgentOnly bool) ([]acquire.Claim, []source.ID, error) {
	response, err := call(ctx, c, callTimeout, projectv1.ClaimReads, &projectv1.ClaimReadsRequest{
		Provider: c.instance.Provider, Instance: c.instance.Name, Limit: uint32(limit), UrgentOnly: urgentOnly,
	})
	if err != nil {
		return nil, nil, err
	}
	claims := make([]acquire.Claim, len(response.GetClaims()))
	for i, claim := range response.GetClaims() {
		if claims[i], err = claimFromWire(claim); err != nil {
			return nil, nil, err
		}
	}
	var enrolled []source.ID
	for _, text := range response.GetEnrolledScopes() {
		// A scope that is no id can hold no Project.
		if scope, err := source.ParseID(text); err == nil {
			enrolled = append(enrolled, scope)
		}
	}
	return claims, enrolled, nil
}

// ClaimSurvey implements acquire.Owner.
func (c *Client) ClaimSurvey(ctx context.Context) (*acquire.Claim, bool, error) {
	response, err := call(ctx, c, callTimeout, projectv1.ClaimSurvey, &projectv1.ClaimSurveyRequest{Provider: c.instance.Provider, Instance: c.instance.Name})
	if err != nil || response.GetClaim() == nil {
		return nil, false, err
	}
	claim, err := claimFromWire(response.GetClaim())
	if err != nil {
		// Say so where the operator looks, instead of letting the claim lapse again and again.
		_, finishErr := call(ctx, c, callTimeout, projectv1.FinishSurvey, &projectv1.FinishSurveyRequest{
			Claim: response.GetClaim(), Failure: string(acquire.SourceNotFound),
		})
		return nil, false, errors.Join(err, finishErr)
	}
	return &claim, response.GetSweep(), nil
}

// ExtendClaims implements acquire.Owner.
func (c *Client) ExtendClaims(ctx context.Context, claims []acquire.Claim) ([]string, error) {
	request := &projectv1.ExtendClaimsRequest{}
	for _, claim := range claims {
		request.Claims = append(request.Claims, c.claim(claim))
	}
	response, err := call(ctx, c, callTimeout, projectv1.ExtendClaims, request)
	return response.GetLostTokens(), err
}

// RecordRead implements acquire.Owner.
func (c *Client) RecordRead(ctx context.Context, claim acquire.Claim, result acquire.Result) (string, error) {
	request := &projectv1.RecordReadRequest{Claim: c.claim(claim)}
	switch {
	case result.Observation != nil:
		request.Result = &projectv1.RecordReadRequest_Observation{Observation: observationToWire(*result.Observation)}
	case result.Failure != "":
		request.Result = &projectv1.RecordReadRequest_Failure{Failure: string(result.Failure)}
	default:
		request.Result = &projectv1.RecordReadRequest_Released{Released: true}
	}
	response, err := call(ctx, c, callTimeout, projectv1.RecordRead, request)
	return response.GetOutcome(), err
}

// RecordInventory implements acquire.Owner.
func (c *Client) RecordInventory(ctx context.Context, claim acquire.Claim, projects []source.ID) error {
	request := &projectv1.RecordInventoryRequest{Claim: c.claim(claim), ExternalIds: make([]string, len(projects))}
	for i, project := range projects {
		request.ExternalIds[i] = project.String()
	}
	_, err := call(ctx, c, batchTimeout, projectv1.RecordInventory, request)
	return err
}

// ConfirmSweep implements acquire.Owner.
func (c *Client) ConfirmSweep(ctx context.Context, claim acquire.Claim, observations []acquire.Observation) error {
	request := &projectv1.ConfirmSweepRequest{Claim: c.claim(claim), Observations: make([]*projectv1.Observation, len(observations))}
	for i, observation := range observations {
		request.Observations[i] = observationToWire(observation)
	}
	_, err := call(ctx, c, batchTimeout, projectv1.ConfirmSweep, request)
	return err
}

// FinishSurvey implements acquire.Owner.
func (c *Client) FinishSurvey(ctx context.Context, claim acquire.Claim, result acquire.Result, requests uint32) error {
	_, err := call(ctx, c, batchTimeout, projectv1.FinishSurvey, &projectv1.FinishSurveyRequest{
		Claim: c.claim(claim), Failure: string(result.Failure), Released: result.Released, Requests: requests,
	})
	return err
}

// LookUpNotice implements notice.Owner.
func (c *Client) LookUpNotice(ctx context.Context, delivery notice.Delivery) (string, error) {
	response, err := call(ctx, c, callTimeout, projectv1.LookUpNotice, &projectv1.LookUpNoticeRequest{Delivery: c.delivery(delivery)})
	return response.GetReceipt().GetOutcome(), err
}

// RecordNotice implements notice.Owner.
func (c *Client) RecordNotice(ctx context.Context, delivery notice.Delivery, location notice.Location) (string, error) {
	response, err := call(ctx, c, callTimeout, projectv1.RecordNotice, c.noticeToWire(delivery, location))
	if err == nil && response.GetReceipt().GetOutcome() == "" {
		err = errors.New("RecordNotice: the reply has no receipt")
	}
	return response.GetReceipt().GetOutcome(), err
}
