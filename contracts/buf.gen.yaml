version: v2
plugins:
  - local: protoc-gen-go
    out: .
    opt: module=roster.internal/contracts
  # Codecs without reflection, for the replies on the path of every request.
  - local: protoc-gen-go-vtproto
    out: .
    opt: [module=roster.internal/contracts, features=marshal+size+unmarshal_unsafe]
    types:
      - roster.party.v1.GetPartiesResponse
      - roster.project.v1.CheckProjectCapabilitiesResponse
      - roster.project.v1.ListMyProjectsResponse
      - roster.project.v1.GetProjectMembersResponse
      - roster.project.v1.GetProjectMemberDetailsResponse
