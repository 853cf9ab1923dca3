package natsapi

import (
	"cmp"
	"context"

	"roster.internal/contracts/projectv1"
	"roster.internal/project-owner/internal/project"
	"roster.internal/project-owner/internal/wire"
)

// A page of the longest names would not fit in a reply, so pages are also cut at maxPageBytes.
var directoryPage = pageSize{usual: 100, most: 1000}

const maxPageBytes = 256 << 10

// acquired gives a Project that has material, and whose material is sound.
func (a *API) acquired(ctx context.Context, request projectRequest) (*project.Project, error) {
	id, err := parseProjectID(request)
	if err != nil {
		return nil, err
	}
	p, err := a.Store.Project(ctx, id)
	if err != nil {
		return nil, err
	}
	if !p.Acquired() {
		return nil, project.ErrUnknownProject
	}
	return p, p.Verify(p.Rows)
}

func (a *API) getSnapshot(ctx context.Context, request *projectv1.GetProjectIntegrationSnapshotRequest) (*projectv1.GetProjectIntegrationSnapshotResponse, error) {
	p, err := a.acquired(ctx, request)
	if err != nil {
		return nil, err
	}
	return &projectv1.GetProjectIntegrationSnapshotResponse{Project: wire.View(&p.Head, p.Rows), Authority: wire.Authority(&p.Head, a.Clock.Now())}, nil
}

func (a *API) resolveProviderBinding(ctx context.Context, request *projectv1.ResolveProjectProviderBindingRequest) (*projectv1.ResolveProjectProviderBindingResponse, error) {
	if request.ProjectId != "" {
		if request.Provider+request.Instance+request.ExternalId != "" {
			return nil, project.Errorf(project.Invalid, "give project_id or the provider tuple, not both")
		}
		p, err := a.acquired(ctx, request)
		if err != nil {
			return nil, err
		}
		return resolved(&p.Head), nil
	}

	instance, err := parseInstance(request)
	if err = cmp.Or(err, project.CheckLabel("external_id", request.ExternalId)); err != nil {
		return nil, err
	}
	heads, err := a.Store.FindExternal(ctx, request.ExternalId)
	if err != nil {
		return nil, err
	}
	for _, head := range heads {
		if head.Enrolment.Source.Deployment() == instance && head.Acquired() {
			return resolved(head), nil
		}
	}
	return &projectv1.ResolveProjectProviderBindingResponse{
		State: "unresolved", Provider: instance.Provider, Instance: instance.Name, ExternalId: request.ExternalId,
	}, nil
}

func resolved(head *project.Head) *projectv1.ResolveProjectProviderBindingResponse {
	source := head.Enrolment.Source
	return &projectv1.ResolveProjectProviderBindingResponse{
		State: "resolved", ProjectId: head.ID.String(), Provider: source.Provider, Instance: source.Instance, ExternalId: head.ExternalID,
	}
}

func (a *API) getProjects(ctx context.Context, request *projectv1.GetProjectsRequest) (*projectv1.GetProjectsResponse, error) {
	after, limit, err := directoryPage.parse(request)
	if err != nil {
		return nil, err
	}
	heads, err := a.Store.Directory(ctx, after, limit+1)
	if err != nil {
		return nil, err
	}
	heads, next := cutPage(heads, fitting(heads, limit, func(head *project.Head) string { return head.Name }),
		func(head *project.Head) string { return head.ID.String() })
	entries := each(heads, func(head *project.Head) *projectv1.DirectoryEntry {
		return &projectv1.DirectoryEntry{ProjectId: head.ID.String(), Name: head.Name, Lifecycle: string(head.Lifecycle)}
	})
	return &projectv1.GetProjectsResponse{Items: entries, NextCursor: next}, nil
}

// fitting lowers limit until the names of that many items are within maxPageBytes.
func fitting[T any](items []T, limit int, name func(T) string) int {
	size := 0
	for i, item := range items {
		if size += len(name(item)); size > maxPageBytes {
			return min(i, limit)
		}
	}
	return limit
}
