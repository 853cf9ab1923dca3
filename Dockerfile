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

FROM ${GO_IMAGE} AS build
WORKDIR /src
# Modules are fetched in a layer of their own, which a change to the code leaves alone.
COPY go.work* ./
COPY contracts/go.* contracts/
COPY shared/go.* shared/
COPY project-owner/go.* project-owner/
COPY source-worker/go.* source-worker/
COPY http-edge/go.* http-edge/
COPY party-stub/go.* party-stub/
COPY provider-stub/go.* provider-stub/
COPY devstack/go.* devstack/
RUN go mod download
COPY . .
ARG VERSION=dev
RUN CGO_ENABLED=0 go build -trimpath -o /out/ \
      -ldflags "-s -w -X roster.internal/shared/service.Version=${VERSION}" \
      ./project-owner ./project-owner/cmd/rosterctl ./source-worker ./http-edge ./party-stub ./provider-stub

FROM ${RUNTIME_IMAGE} AS services
RUN mkdir /state && chown 65532:65532 /state
COPY --from=build /out/ /usr/local/bin/
USER 65532:65532
