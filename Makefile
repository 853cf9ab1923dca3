# `make help` lists the targets.

MODULES := contracts shared project-owner source-worker http-edge party-stub provider-stub devstack
COMMANDS := project-owner source-worker http-edge party-stub provider-stub devstack $(wildcard project-owner/cmd/*)
PACKAGES := $(MODULES:%=./%/...)

VERSION := $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
# Builds, tests, linters and the release all share one build cache this way. For -race, set CGO_ENABLED=1.
export CGO_ENABLED ?= 0
export GOFLAGS := $(filter-out -trimpath,$(GOFLAGS)) -trimpath
BUILD = go build -buildvcs=false -ldflags '-s -w -X roster.internal/shared/service.Version=$(VERSION)'
# Code behind these tags is left out of `make test`, but still linted.
TAGS = $(shell grep -rhoE --include='*.go' --exclude-dir=node_modules '^//go:build [a-z]+$$' $(MODULES) | cut -d' ' -f2 | grep -vxE 'linux|ignore' | sort -u | paste -sd, -)

TOOLS := $(CURDIR)/.tools/bin
buf := github.com/bufbuild/buf/cmd/buf@v1.75.0
protoc-gen-go := google.golang.org/protobuf/cmd/protoc-gen-go@v1.36.12
protoc-gen-go-vtproto := github.com/planetscale/vtprotobuf/cmd/protoc-gen-go-vtproto@v0.6.1-0.20240319094008-0393e58bdf10
golangci-lint := github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0
nats := github.com/nats-io/natscli/nats@v0.5.0
openfga := github.com/openfga/openfga/cmd/openfga@v1.23.0
spicedb := github.com/authzed/spicedb/cmd/spicedb@v1.56.2

# The Protobuf contract as last released, which `make check` holds the present one to.
BASELINE := contracts/released.binpb
GENERATED := contracts devstack/compose docs/settings.md http-edge/web

.PHONY: help build run bench chaos test test-go test-load test-containers test-dist test-compose generate generate-proto generate-compose generate-settings check baseline lint lint-go dist model

help: ## List the targets
	@grep -hE '^[a-z-]+:.*## ' $(MAKEFILE_LIST) | sort | awk -F ':.*## ' '{ printf "%-16s%s\n", $$1, $$2 }'

build: ## Build every program into bin/
	@$(BUILD) -o bin/ $(COMMANDS:%=./%)

# With exec, the SIGTERM that make passes on reaches the launcher and not a shell.
run: build ## Run the whole suite with demo data
	@exec bin/devstack

test: test-go test-web ## Run every test

test-go: build tool-nats ## Run the Go tests; GOTEST adds flags
	PATH="$(TOOLS):$$PATH" go test $(GOTEST) $(PACKAGES)

model: ## Hold the owner to its model for longer, on a new seed; MODEL_RUNS and MODEL_SEED choose
	go test ./project-owner/internal/owner -count=1 -timeout 0 -v -run Model \
		-rapid.checks $(or $(MODEL_RUNS),200) -rapid.steps 50 -rapid.seed $(or $(MODEL_SEED),0)

test-load: ## Count the requests that keep 1,000 Projects fresh; takes about four minutes
	go test -count=1 -v -tags long -run TestProviderLoad ./devstack/mirroring

test-containers: ## Run the integration tests on servers from testcontainers-go; needs Docker
	TEST_SERVERS=containers go test -count=1 $(GOTEST) \
		$$(go list -f '{{.ImportPath}} {{.TestImports}} {{.XTestImports}}' $(PACKAGES) | grep shared/testenv | cut -d' ' -f1)

test-dist: dist tool-nats ## Test the release archive, away from the checkout
	ARCHIVE=$(CURDIR)/dist/$(RELEASE).tar.gz PATH="$(TOOLS):$$PATH" go test -count=1 -tags dist -run TestRelease ./devstack

test-compose: ## Test the Compose stack; needs Docker
	go test -count=1 -timeout 20m -tags compose ./devstack/compose

bench: build tool-openfga tool-spicedb ## Measure Roster beside OpenFGA and SpiceDB; see docs/performance.md
	@$(BUILD) -o bin/ ./devstack/bench
	@PATH="$(TOOLS):$$PATH" exec bin/bench

chaos: build ## Check every answer while things break; see docs/guarantees.md
	@$(BUILD) -o bin/ ./devstack/chaos
	@exec bin/chaos

generate: generate-proto generate-compose generate-web generate-settings ## Write all generated code

generate-proto: tool-buf tool-protoc-gen-go tool-protoc-gen-go-vtproto
	rm -f contracts/*/*.pb.go
	cd contracts && PATH="$(TOOLS):$$PATH" buf generate
	go test ./contracts/httpapi

generate-compose:
	go run ./devstack/compose >devstack/compose/nats.conf

generate-settings: build
	go run ./shared/settings/reference docs/settings.md $(addprefix bin/,$(notdir $(COMMANDS)))

check: tool-buf ## Fail on generated code that is out of date, or on a breaking change to the contract
	cd contracts && $(TOOLS)/buf lint && $(TOOLS)/buf breaking --against ../$(BASELINE)
	@.ci/unchanged-by '$(MAKE) generate' $(GENERATED)

baseline: tool-buf ## Record the Protobuf contract as released
	cd contracts && $(TOOLS)/buf build --exclude-source-info -o ../$(BASELINE)

lint: lint-go lint-web ## Run the linters

lint-go: tool-golangci-lint
	go vet -tags '$(TAGS)' $(PACKAGES)
	$(TOOLS)/golangci-lint run --allow-serial-runners --build-tags '$(TAGS)' $(PACKAGES)

RELEASE = roster-$(VERSION)-$(shell go env GOOS)-$(shell go env GOARCH)

dist: ## Build a release archive into dist/; GOOS and GOARCH choose the platform
	rm -rf dist/$(RELEASE)
	CGO_ENABLED=0 $(BUILD) -o dist/$(RELEASE)/bin/ $(COMMANDS:%=./%)
	tar -cf - --exclude node_modules contracts docs $(wildcard README.md CHANGELOG.md LICENSE) | tar -xf - -C dist/$(RELEASE)
	cd dist/$(RELEASE) && $(SHA256) bin/* >SHA256SUMS
	cd dist && tar -czf $(RELEASE).tar.gz $(RELEASE) && $(SHA256) $(RELEASE).tar.gz >$(RELEASE).tar.gz.sha256
	rm -rf dist/$(RELEASE)

SHA256 = $(if $(shell command -v sha256sum),sha256sum,shasum -a 256)

# tool-NAME installs the version pinned above, unless that one is there already.
tool-%:
	@go version -m $(TOOLS)/$* 2>/dev/null | grep -q '^.mod.*$(lastword $(subst @, ,$($*)))[[:space:]]' \
		|| { echo "Installing $($*)"; GOFLAGS= GOWORK=off GOBIN=$(TOOLS) go install $($*); }

-include http-edge/web/web.mk
