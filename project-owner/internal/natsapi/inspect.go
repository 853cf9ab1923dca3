package natsapi

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strconv"
	"time"

	"roster.internal/contracts/projectv1"
	"roster.internal/project-owner/internal/access"
	"roster.internal/project-owner/internal/postgres"
	"roster.internal/project-owner/internal/project"
	"roster.internal/project-owner/internal/wire"
)

var historyPage = pageSize{usual: 20, most: 20}

// reserved gives a Project even if it has never been read or is corrupt: that is when an operator needs it most.
func (a *API) reserved(ctx context.Context, request projectRequest) (*project.Project, error) {
	id, err := parseProjectID(request)
	if err != nil {
		return nil, err
	}
	return a.Store.Project(ctx, id)
}

func (a *API) showProject(ctx context.Context, request *projectv1.ShowProjectRequest) (_ *projectv1.ShowProjectResponse, err error) {
	if request.ProjectId == "" {
		if request.ProjectId, err = a.findExternal(ctx, request.Instance, request.ExternalId); err != nil {
			return nil, err
		}
	}
	p, err := a.reserved(ctx, request)
	if err != nil {
		return nil, err
	}
	return &projectv1.ShowProjectResponse{Record: recordOf(p, a.Clock.Now())}, nil
}

func (a *API) findExternal(ctx context.Context, instance, externalID string) (string, error) {
	if err := project.CheckLabel("external_id", externalID); err != nil {
		return "", err
	}
	heads, err := a.Store.FindExternal(ctx, externalID)
	heads = slices.DeleteFunc(heads, func(head *project.Head) bool { return instance != "" && head.Enrolment.Source.Instance != instance })
	switch {
	case err != nil:
		return "", err
	case len(heads) == 0:
		return "", project.ErrUnknownProject
	case len(heads) > 1:
		return "", project.Errorf(project.Invalid, "several instances have that id; name one")
	}
	return heads[0].ID.String(), nil
}

func recordOf(p *project.Project, now time.Time) *projectv1.ProjectRecord {
	parties := map[project.PartyID]bool{}
	var unsupported []string
	for _, row := range p.Rows {
		if row.Resolved() {
			parties[row.Party] = true
		}
		if row.Role == 0 && !slices.Contains(unsupported, row.UnsupportedRole) {
			unsupported = append(unsupported, row.UnsupportedRole)
		}
	}
	return &projectv1.ProjectRecord{
		Project:   wire.View(&p.Head, p.Rows),
		Authority: wire.Authority(&p.Head, now),
		Work: &projectv1.Work{
			State:      p.Work.State(now),
			Failures:   uint32(p.Work.Failures),
			Failure:    string(p.Work.Failure),
			DueAt:      wire.Time(p.DueAt()),
			Generation: uint64(p.Enrolment.Generation),
		},
		PartyCount:       uint32(len(parties)),
		UnsupportedRoles: unsupported,
		Corrupt:          p.Acquired() && p.Verify(p.Rows) != nil,
	}
}

func (a *API) explainDecision(ctx context.Context, request *projectv1.ExplainDecisionRequest) (*projectv1.ExplainDecisionResponse, error) {
	response := &projectv1.ExplainDecisionResponse{}
	var question access.Question
	if request.PartyId != "" {
		var err error
		question, err = parseQuestion(&projectv1.CheckProjectCapabilityRequest{
			ProjectId: request.ProjectId, PartyId: request.PartyId, Capability: cmp.Or(request.Capability, string(project.View)),
		})
		if err != nil {
			return nil, err
		}
		if answer := &a.Checker.Check(ctx, question)[0]; answer.Err != nil {
			response.Outcome = &projectv1.ExplainDecisionResponse_Error{Error: a.server.Failure(ctx, projectv1.ExplainDecision.Name, answer.Err).Proto()}
		} else {
			response.Outcome = &projectv1.ExplainDecisionResponse_Decision{Decision: decisionOf(answer)}
		}
	}

	p, err := a.reserved(ctx, request)
	if err != nil {
		return nil, err
	}
	response.Record = recordOf(p, a.Clock.Now())
	for _, row := range p.Rows {
		if (row.Resolved() && row.Party == question.Party) || slices.Contains(request.UserIds, row.UserID) {
			response.Rows = append(response.Rows, &projectv1.ExplainedRow{
				UserId:          row.UserID,
				Role:            row.Role.String(),
				UnsupportedRole: row.UnsupportedRole,
				ExpiresAt:       wire.Time(row.ExpiresAt),
				PartyId:         textOrEmpty(row.Party),
				BindingRevision: row.Binding.Revision,
			})
		}
	}
	return response, nil
}

func (a *API) listAccessHistory(ctx context.Context, request *projectv1.ListAccessHistoryRequest) (*projectv1.ListAccessHistoryResponse, error) {
	limit, err := historyPage.parseLimit(request.Limit)
	if err != nil {
		return nil, err
	}
	before := uint64(math.MaxInt64)
	if request.Cursor != "" {
		if before, err = strconv.ParseUint(request.Cursor, 10, 63); err != nil {
			return nil, errBadCursor
		}
	}
	p, err := a.reserved(ctx, request)
	if err != nil {
		return nil, err
	}
	entries, err := a.Store.History(ctx, p.ID, project.AuthorityRevision(before), limit+1)
	if err != nil {
		return nil, err
	}
	entries, next := cutPage(entries, limit, func(entry postgres.HistoryEntry) string {
		return strconv.FormatUint(uint64(entry.AuthorityRevision), 10)
	})
	return &projectv1.ListAccessHistoryResponse{Items: each(entries, accessChangeOf), NextCursor: next}, nil
}

func accessChangeOf(entry postgres.HistoryEntry) *projectv1.AccessChange {
	accessOf := func(stored postgres.StoredAccess) *projectv1.Access {
		return &projectv1.Access{PartyId: stored.Party.String(), Role: stored.Role}
	}
	return &projectv1.AccessChange{
		At:       wire.Time(entry.At),
		Revision: uint64(entry.Revision),
		Cause:    string(entry.Cause),
		Gained:   each(entry.Gained, accessOf),
		Lost:     each(entry.Lost, accessOf),
	}
}
