// Package natsapi is the owner's broker API: wire types in, plain values out.
package natsapi

import (
	"errors"

	"github.com/jonboulle/clockwork"

	"roster.internal/contracts/broker"
	"roster.internal/contracts/projectv1"
	"roster.internal/project-owner/internal/access"
	"roster.internal/project-owner/internal/postgres"
	"roster.internal/project-owner/internal/project"
	"roster.internal/project-owner/internal/upkeep"
	"roster.internal/shared/rpc"
)

// API answers the owner's operations.
type API struct {
	Checker     *access.Checker
	Invitations *access.Invitations
	Upkeep      *upkeep.Service
	Store       *postgres.Store
	Clock       clockwork.Clock

	server *rpc.Server
}

var (
	check = rpc.Limits{InFlight: 2048, BodyBytes: 4 << 10}
	batch = rpc.Limits{InFlight: 256, BodyBytes: 64 << 10}
	read  = rpc.Limits{InFlight: 512, BodyBytes: 4 << 10}
	// The rest each hold a database connection or wait for the provider.
	lookup  = rpc.Limits{InFlight: 128, BodyBytes: 8 << 10}
	command = rpc.Limits{InFlight: 16, BodyBytes: 8 << 10}
	record  = rpc.Limits{InFlight: 128, BodyBytes: 1 << 20}
)

// Register adds every operation to the server.
func (a *API) Register(server *rpc.Server) {
	a.server = server
	server.Public = publicError

	rpc.Handle(server, projectv1.CheckProjectCapability, check, a.checkCapability)
	rpc.Handle(server, projectv1.CheckProjectCapabilities, batch, a.checkCapabilities)
	rpc.Handle(server, projectv1.ListMyProjects, read, a.listMyProjects)
	rpc.Handle(server, projectv1.GetMyProject, read, a.getMyProject)
	rpc.Handle(server, projectv1.ListPartyProjectAudiences, read, a.listAudiences)
	rpc.Handle(server, projectv1.GetProjectMembers, read, a.getMembers)
	rpc.Handle(server, projectv1.GetProjectMemberDetails, read, a.getMemberDetails)
	rpc.Handle(server, projectv1.ListProjectInvitations, lookup, a.listInvitations)
	rpc.Handle(server, projectv1.GetProjectIntegrationSnapshot, lookup, a.getSnapshot)
	rpc.Handle(server, projectv1.ResolveProjectProviderBinding, lookup, a.resolveProviderBinding)
	rpc.Handle(server, projectv1.GetProjects, lookup, a.getProjects)

	rpc.Handle(server, projectv1.ClaimReads, lookup, a.claimReads)
	rpc.Handle(server, projectv1.ExtendClaims, record, a.extendClaims)
	rpc.Handle(server, projectv1.RecordRead, record, a.recordRead)
	rpc.Handle(server, projectv1.ClaimSurvey, lookup, a.claimSurvey)
	rpc.Handle(server, projectv1.RecordInventory, record, a.recordInventory)
	rpc.Handle(server, projectv1.ConfirmSweep, record, a.confirmSweep)
	rpc.Handle(server, projectv1.FinishSurvey, lookup, a.finishSurvey)
	rpc.Handle(server, projectv1.LookUpNotice, lookup, a.lookUpNotice)
	rpc.Handle(server, projectv1.RecordNotice, lookup, a.recordNotice)

	rpc.Handle(server, projectv1.EnrolSource, command, a.enrolSource)
	rpc.Handle(server, projectv1.WithdrawSource, command, a.withdrawSource)
	rpc.Handle(server, projectv1.ProbeProject, command, a.probeProject)
	rpc.Handle(server, projectv1.SetProjectWithdrawn, command, a.setProjectWithdrawn)
	rpc.Handle(server, projectv1.CloseProject, command, a.closeProject)
	rpc.Handle(server, projectv1.GetStatus, command, a.getStatus)
	rpc.Handle(server, projectv1.ShowProject, command, a.showProject)
	rpc.Handle(server, projectv1.ListFailingProjects, command, a.listFailingProjects)
	rpc.Handle(server, projectv1.ExplainDecision, command, a.explainDecision)
	rpc.Handle(server, projectv1.ListAccessHistory, command, a.listAccessHistory)
	rpc.Handle(server, projectv1.ListQuarantine, command, a.listQuarantine)
	rpc.Handle(server, projectv1.ListUnsupportedRoles, command, a.listUnsupportedRoles)
	rpc.Handle(server, projectv1.CountUnadministeredProjects, command, a.countUnadministered)
}

// publicError lets through only the owner's own failures. A refusal from the Party service or the worker is
// about our request, not the caller's, so it is logged and becomes unavailable.
func publicError(err error) *broker.Error {
	if failure, ok := errors.AsType[*project.Error](err); ok {
		return &broker.Error{Code: broker.Code(failure.Kind), Message: failure.Message}
	}
	return nil
}
