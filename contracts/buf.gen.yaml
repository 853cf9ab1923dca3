version: v2
plugins:
  - local: protoc-gen-go
    out: .
    opt: module=roster.internal/contracts
  # Codecs without reflection, for the messages on the path of every request and of every sweep.
  # They do not check UTF-8, so whoever stores text from one of these requests must.
  - local: protoc-gen-go-vtproto
    out: .
    opt:
      - module=roster.internal/contracts
      - features=marshal+size+unmarshal_unsafe+pool
      - pool=roster.internal/contracts/partyv1.GetPartiesResponse
      - pool=roster.internal/contracts/partyv1.Party
      - pool=roster.internal/contracts/partyv1.Name
    types:
      - roster.party.v1.GetPartiesRequest
      - roster.party.v1.GetPartiesResponse
      - roster.party.v1.ResolveBindingsRequest
      - roster.party.v1.ResolveBindingsResponse
      - roster.project.v1.ConfirmSweepRequest
      - roster.project.v1.CheckProjectCapabilitiesRequest
      - roster.project.v1.CheckProjectCapabilitiesResponse
      - roster.project.v1.ListMyProjectsRequest
      - roster.project.v1.ListMyProjectsResponse
      - roster.project.v1.GetProjectMembersRequest
      - roster.project.v1.GetProjectMembersResponse
      - roster.project.v1.GetProjectMemberDetailsRequest
      - roster.project.v1.GetProjectMemberDetailsResponse
