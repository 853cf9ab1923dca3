# The default target is one image with the five services and rosterctl; the command
# chooses among them. The targets nats and valkey serve compose.yaml.
ARG GO_IMAGE=golang:1.26-alpine
ARG RUNTIME_IMAGE=alpine:3.22
ARG NATS_IMAGE=nats:2.15-alpine
ARG VALKEY_IMAGE=valkey/valkey:9-alpine

FROM ${NATS_IMAGE} AS nats
RUN mkdir /state && chown 65532:65532 /state
COPY --chown=65532:65532 devstack/compose/nats.conf /etc/roster-nats.conf
USER 65532:65532

FROM ${VALKEY_IMAGE} AS valkey
RUN mkdir /state && chown 65532:65532 /state
USER 65532:65532

FROM ${GO_IMAGE} AS modules
ENV CGO_ENABLED=0
WORKDIR /src
# Modules are fetched in a layer of their own, which a change to the code leaves alone.
COPY contracts/go.* contracts/
COPY shared/go.* shared/
COPY project-owner/go.* project-owner/
COPY source-worker/go.* source-worker/
COPY http-edge/go.* http-edge/
COPY party-stub/go.* party-stub/
COPY provider-stub/go.* provider-stub/
# The workspace leaves out devstack, whose benchmark has large requirements.
RUN for module in *; do go -C $module mod download || exit; done && go work init ./*
ENV PROGRAMS="./project-owner ./project-owner/cmd/rosterctl ./source-worker ./http-edge ./party-stub ./provider-stub"

FROM modules AS imports
COPY . .
RUN go list -deps -f '{{if and .Module (not .Module.Main)}}{{.ImportPath}}{{end}}' $PROGRAMS >/found && sort /found >/imports

# Libraries take minutes to compile, so they get a layer that lasts until the list changes.
FROM modules AS build
COPY --from=imports /imports /imports
RUN go build -trimpath $(cat /imports)
COPY . .
ARG VERSION=dev
RUN go build -trimpath -o /out/ \
      -ldflags "-s -w -X roster.internal/shared/service.Version=${VERSION}" $PROGRAMS

FROM ${RUNTIME_IMAGE} AS services
RUN mkdir /state && chown 65532:65532 /state
COPY --from=build /out/ /usr/local/bin/
USER 65532:65532
