package natsapi

import (
	"slices"

	"roster.internal/contracts/broker"
	"roster.internal/contracts/projectv1"
	"roster.internal/shared/rpc"
)

var (
	// reader is what a service of the platform usually needs. It holds no names and no addresses.
	reader = []string{
		projectv1.CheckProjectCapability.Name, projectv1.CheckProjectCapabilities.Name,
		projectv1.ListMyProjects.Name, projectv1.GetMyProject.Name, projectv1.ListPartyProjectAudiences.Name,
		projectv1.GetProjectIntegrationSnapshot.Name, projectv1.ResolveProjectProviderBinding.Name,
		projectv1.GetProjects.Name, projectv1.GetProjectMembers.Name,
	}
	personal = []string{projectv1.GetProjectMemberDetails.Name, projectv1.ListProjectInvitations.Name}
	worker   = []string{
		projectv1.EnrolSource.Name, projectv1.ClaimReads.Name, projectv1.ExtendClaims.Name, projectv1.RecordRead.Name,
		projectv1.ClaimSurvey.Name, projectv1.RecordInventory.Name, projectv1.ConfirmSweep.Name, projectv1.FinishSurvey.Name,
		projectv1.LookUpNotice.Name, projectv1.RecordNotice.Name,
	}
	operator = []string{
		projectv1.EnrolSource.Name, projectv1.WithdrawSource.Name, projectv1.GetStatus.Name, projectv1.ShowProject.Name,
		projectv1.ListFailingProjects.Name, projectv1.ProbeProject.Name, projectv1.SetProjectWithdrawn.Name,
		projectv1.CloseProject.Name, projectv1.ExplainDecision.Name, projectv1.ListAccessHistory.Name,
		projectv1.ListQuarantine.Name, projectv1.ListUnsupportedRoles.Name, projectv1.CountUnadministeredProjects.Name,
	}
	edge = slices.Concat(personal, []string{
		projectv1.CheckProjectCapability.Name, projectv1.ListMyProjects.Name, projectv1.GetMyProject.Name, projectv1.GetProjectMembers.Name,
	})
)

// Grants gives the suite's own callers what they need, and adds the configured ones.
func Grants(configured string) (rpc.Grants, error) {
	grants := rpc.Grants{broker.EdgeCaller: edge, broker.WorkerCaller: worker, broker.OperatorCaller: operator}
	groups := map[string][]string{"reader": reader, "operator": operator}
	return grants, grants.Extend(configured, slices.Concat(reader, personal, operator), groups)
}
