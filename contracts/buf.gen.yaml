version: v2
plugins:
  - local: protoc-gen-go
    out: .
    opt: module=roster.internal/contracts
