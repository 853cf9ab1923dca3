package main

import (
	"context"
	"fmt"

	"roster.internal/contracts/broker"
	"roster.internal/contracts/projectv1"
	"roster.internal/devstack/population"
)

// roster asks over NATS with the published Go client.
type roster struct {
	client *broker.Client
	*population.Population
}

func (r roster) projectID(project int) string { return r.ProjectIDs[project] }
func (r roster) userID(user int) string       { return r.PartyIDs[user] }

func (r roster) request(q question) *projectv1.CheckProjectCapabilityRequest {
	capability := "project.view"
	if q.manage {
		capability = "project.access.manage"
	}
	return &projectv1.CheckProjectCapabilityRequest{ProjectId: r.projectID(q.project), PartyId: r.userID(q.user), Capability: capability}
}

func (r roster) check(ctx context.Context, q question) (bool, error) {
	answer, err := projectv1.CheckProjectCapability.Call(ctx, r.client, r.request(q))
	return answer.GetAllowed(), err
}

func (r roster) checkBatch(ctx context.Context, questions []question) ([]bool, error) {
	request := &projectv1.CheckProjectCapabilitiesRequest{Checks: make([]*projectv1.CheckProjectCapabilityRequest, len(questions))}
	for i, q := range questions {
		request.Checks[i] = r.request(q)
	}
	reply, err := projectv1.CheckProjectCapabilities.Call(ctx, r.client, request)
	answers := make([]bool, len(reply.GetResults()))
	for i, result := range reply.GetResults() {
		if result.GetDecision() == nil {
			return nil, fmt.Errorf("a check failed: %v", result.GetError())
		}
		answers[i] = result.GetDecision().GetAllowed()
	}
	return answers, err
}

func (r roster) projectsOf(ctx context.Context, user int) (projects digest, _ error) {
	request := &projectv1.ListMyProjectsRequest{PartyId: r.userID(user), AuthVersion: population.FirstAuthVersion, Limit: 100}
	for {
		page, err := projectv1.ListMyProjects.Call(ctx, r.client, request)
		for _, item := range page.GetItems() {
			projects.add(item.GetProjectId())
		}
		if request.Cursor = page.GetNextCursor(); request.Cursor == "" {
			return projects, err
		}
	}
}

func (r roster) membersOf(ctx context.Context, project int) (members digest, _ error) {
	team, err := projectv1.GetProjectMembers.Call(ctx, r.client, &projectv1.GetProjectMembersRequest{
		ProjectId: r.projectID(project), PartyId: r.userID(r.UserAt(project, 0)), AuthVersion: population.FirstAuthVersion,
	})
	for _, item := range team.GetItems() {
		members.add(item.GetPartyId())
	}
	return members, err
}

// touchAll reads every team once. That loads each Party and Project, much as writing a peer's data fills its buffers.
func (r roster) touchAll(ctx context.Context) error {
	return population.ForEach(ctx, r.Projects, func(ctx context.Context, project int) error {
		_, err := r.membersOf(ctx, project)
		return err
	})
}
