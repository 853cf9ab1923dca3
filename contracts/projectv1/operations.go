// Package projectv1 is the project owner's API: its messages and one typed operation for each request.
package projectv1

import "roster.internal/contracts/broker"

// Queries.
var (
	CheckProjectCapability        = broker.NewOperation[CheckProjectCapabilityRequest, CheckProjectCapabilityResponse](broker.ProjectService, "CheckProjectCapability")
	CheckProjectCapabilities      = broker.NewOperation[CheckProjectCapabilitiesRequest, CheckProjectCapabilitiesResponse](broker.ProjectService, "CheckProjectCapabilities")
	ListMyProjects                = broker.NewOperation[ListMyProjectsRequest, ListMyProjectsResponse](broker.ProjectService, "ListMyProjects")
	GetMyProject                  = broker.NewOperation[GetMyProjectRequest, GetMyProjectResponse](broker.ProjectService, "GetMyProject")
	ListPartyProjectAudiences     = broker.NewOperation[ListPartyProjectAudiencesRequest, ListPartyProjectAudiencesResponse](broker.ProjectService, "ListPartyProjectAudiences")
	GetProjectIntegrationSnapshot = broker.NewOperation[GetProjectIntegrationSnapshotRequest, GetProjectIntegrationSnapshotResponse](broker.ProjectService, "GetProjectIntegrationSnapshot")
	ResolveProjectProviderBinding = broker.NewOperation[ResolveProjectProviderBindingRequest, ResolveProjectProviderBindingResponse](broker.ProjectService, "ResolveProjectProviderBinding")
	GetProjects                   = broker.NewOperation[GetProjectsRequest, GetProjectsResponse](broker.ProjectService, "GetProjects")
	GetProjectMembers             = broker.NewOperation[GetProjectMembersRequest, GetProjectMembersResponse](broker.ProjectService, "GetProjectMembers")
	GetProjectMemberDetails       = broker.NewOperation[GetProjectMemberDetailsRequest, GetProjectMemberDetailsResponse](broker.ProjectService, "GetProjectMemberDetails")
	ListProjectInvitations        = broker.NewOperation[ListProjectInvitationsRequest, ListProjectInvitationsResponse](broker.ProjectService, "ListProjectInvitations")
)

// The source worker's operations.
var (
	ClaimReads      = broker.NewOperation[ClaimReadsRequest, ClaimReadsResponse](broker.ProjectService, "ClaimReads")
	ExtendClaims    = broker.NewOperation[ExtendClaimsRequest, ExtendClaimsResponse](broker.ProjectService, "ExtendClaims")
	RecordRead      = broker.NewOperation[RecordReadRequest, RecordReadResponse](broker.ProjectService, "RecordRead")
	ClaimSurvey     = broker.NewOperation[ClaimSurveyRequest, ClaimSurveyResponse](broker.ProjectService, "ClaimSurvey")
	RecordInventory = broker.NewOperation[RecordInventoryRequest, RecordInventoryResponse](broker.ProjectService, "RecordInventory")
	ConfirmSweep    = broker.NewOperation[ConfirmSweepRequest, ConfirmSweepResponse](broker.ProjectService, "ConfirmSweep")
	FinishSurvey    = broker.NewOperation[FinishSurveyRequest, FinishSurveyResponse](broker.ProjectService, "FinishSurvey")
	LookUpNotice    = broker.NewOperation[LookUpNoticeRequest, LookUpNoticeResponse](broker.ProjectService, "LookUpNotice")
	RecordNotice    = broker.NewOperation[RecordNoticeRequest, RecordNoticeResponse](broker.ProjectService, "RecordNotice")
)

// The operator's operations.
var (
	EnrolSource          = broker.NewOperation[EnrolSourceRequest, EnrolSourceResponse](broker.ProjectService, "EnrolSource")
	WithdrawSource       = broker.NewOperation[WithdrawSourceRequest, WithdrawSourceResponse](broker.ProjectService, "WithdrawSource")
	GetStatus            = broker.NewOperation[GetStatusRequest, GetStatusResponse](broker.ProjectService, "GetStatus")
	ShowProject          = broker.NewOperation[ShowProjectRequest, ShowProjectResponse](broker.ProjectService, "ShowProject")
	ListFailingProjects  = broker.NewOperation[ListFailingProjectsRequest, ListFailingProjectsResponse](broker.ProjectService, "ListFailingProjects")
	ProbeProject         = broker.NewOperation[ProbeProjectRequest, ProbeProjectResponse](broker.ProjectService, "ProbeProject")
	SetProjectWithdrawn  = broker.NewOperation[SetProjectWithdrawnRequest, SetProjectWithdrawnResponse](broker.ProjectService, "SetProjectWithdrawn")
	CloseProject         = broker.NewOperation[CloseProjectRequest, CloseProjectResponse](broker.ProjectService, "CloseProject")
	ExplainDecision      = broker.NewOperation[ExplainDecisionRequest, ExplainDecisionResponse](broker.ProjectService, "ExplainDecision")
	ListAccessHistory    = broker.NewOperation[ListAccessHistoryRequest, ListAccessHistoryResponse](broker.ProjectService, "ListAccessHistory")
	ListQuarantine       = broker.NewOperation[ListQuarantineRequest, ListQuarantineResponse](broker.ProjectService, "ListQuarantine")
	ListUnsupportedRoles = broker.NewOperation[ListUnsupportedRolesRequest, ListUnsupportedRolesResponse](broker.ProjectService, "ListUnsupportedRoles")

	CountUnadministeredProjects = broker.NewOperation[CountUnadministeredProjectsRequest, CountUnadministeredProjectsResponse](broker.ProjectService, "CountUnadministeredProjects")
)
