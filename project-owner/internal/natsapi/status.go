package natsapi

import (
	"context"
	"encoding/hex"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"roster.internal/contracts/projectv1"
	"roster.internal/project-owner/internal/postgres"
	"roster.internal/project-owner/internal/project"
	"roster.internal/project-owner/internal/wire"
)

const maxRoleNames = 100

func (a *API) getStatus(ctx context.Context, request *projectv1.GetStatusRequest) (*projectv1.GetStatusResponse, error) {
	limit, err := pageSize{usual: 50, most: 500}.parseLimit(request.Limit)
	if err != nil {
		return nil, err
	}
	now := a.Clock.Now()
	health, err := a.Store.Health(ctx, now)
	if err != nil {
		return nil, err
	}
	sources, err := a.Store.Sources(ctx)
	if err != nil {
		return nil, err
	}
	troubled, err := a.Store.Troubled(ctx, now, limit)
	if err != nil {
		return nil, err
	}
	affected, err := a.Store.AffectedParties(ctx, now)
	if err != nil {
		return nil, err
	}
	troubled, _ = cutRecords(troubled, limit)
	return &projectv1.GetStatusResponse{
		Now:                 wire.Time(now),
		FreshnessBudget:     durationpb.New(time.Duration(a.Upkeep.Budget)),
		Sources:             sourceStatuses(sources, health.Tallies),
		Troubled:            summaries(troubled, now),
		AffectedParties:     affected,
		OutboxSize:          health.Outbox,
		OldestUnpublishedAt: wire.Time(health.OldestIntent),
		Quarantined:         health.Quarantined,
		LastNoticeAt:        wire.Time(health.LastNotice),
	}, nil
}

func sourceStatuses(sources []*project.ManagedSource, tallies []postgres.Tally) []*projectv1.SourceStatus {
	counts := map[project.Source]map[string]uint32{}
	for _, tally := range tallies {
		if counts[tally.Source] == nil {
			counts[tally.Source] = map[string]uint32{}
		}
		counts[tally.Source][tally.State] = tally.Count
	}
	return each(sources, func(source *project.ManagedSource) *projectv1.SourceStatus {
		status := &projectv1.SourceStatus{Enrolment: enrolmentOf(source), Projects: counts[source.Source]}
		if survey := source.LastSurvey; !survey.FinishedAt.IsZero() {
			status.Survey = &projectv1.Survey{
				FinishedAt: wire.Time(survey.FinishedAt),
				Took:       durationpb.New(survey.Took),
				Requests:   survey.Requests,
				Failure:    string(survey.Failure),
			}
		}
		return status
	})
}

func (a *API) listFailingProjects(ctx context.Context, request *projectv1.ListFailingProjectsRequest) (*projectv1.ListFailingProjectsResponse, error) {
	after, limit, err := directoryPage.parse(request)
	if err != nil {
		return nil, err
	}
	failing, err := a.Store.Failing(ctx, after, limit+1)
	if err != nil {
		return nil, err
	}
	failing, next := cutRecords(failing, limit)
	return &projectv1.ListFailingProjectsResponse{Items: summaries(failing, a.Clock.Now()), NextCursor: next}, nil
}

func cutRecords(projects []*project.Project, limit int) (page []*project.Project, next string) {
	return cutPage(projects, fitting(projects, limit, func(p *project.Project) string { return p.Name }),
		func(p *project.Project) string { return p.ID.String() })
}

func summaries(projects []*project.Project, now time.Time) []*projectv1.ProjectRecord {
	return each(projects, func(p *project.Project) *projectv1.ProjectRecord {
		record := recordOf(p, now)
		record.Project.Members, record.UnsupportedRoles = nil, nil
		return record
	})
}

func (a *API) listQuarantine(ctx context.Context, request *projectv1.ListQuarantineRequest) (*projectv1.ListQuarantineResponse, error) {
	limit, err := directoryPage.parseLimit(request.Limit)
	if err != nil {
		return nil, err
	}
	deliveries, err := a.Store.Quarantined(ctx, limit)
	return &projectv1.ListQuarantineResponse{Items: each(deliveries, func(d postgres.QuarantinedDelivery) *projectv1.QuarantinedDelivery {
		return &projectv1.QuarantinedDelivery{
			Instance: d.Instance, Identity: d.Identity, Fingerprint: hex.EncodeToString(d.Fingerprint), Reason: d.Reason, At: wire.Time(d.At),
		}
	})}, err
}

func (a *API) listUnsupportedRoles(ctx context.Context, _ *projectv1.ListUnsupportedRolesRequest) (*projectv1.ListUnsupportedRolesResponse, error) {
	counts, err := a.Store.UnsupportedRoles(ctx, maxRoleNames)
	rows := map[string]uint32{}
	for _, count := range counts {
		rows[count.Role] = count.Rows
	}
	return &projectv1.ListUnsupportedRolesResponse{Rows: rows}, err
}

func (a *API) countUnadministered(ctx context.Context, _ *projectv1.CountUnadministeredProjectsRequest) (*projectv1.CountUnadministeredProjectsResponse, error) {
	found, err := a.Store.Unadministered(ctx)
	if err != nil || found == nil {
		return &projectv1.CountUnadministeredProjectsResponse{}, err
	}
	return &projectv1.CountUnadministeredProjectsResponse{
		Count: found.Count, Example: &projectv1.DirectoryEntry{ProjectId: found.First.String(), Name: found.Name, Lifecycle: string(project.Active)},
	}, nil
}
