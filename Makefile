# `make` alone lists the targets.
.DEFAULT_GOAL := help
MAKEFLAGS += --no-print-directory

# Taken as typed and passed in the environment, so that spaces, quotes and dollar signs survive.
override DATA := $(value DATA)
override DATABASE_URL := $(value DATABASE_URL)
override PLUGIN := $(value PLUGIN)
override PRESETS := $(value PRESETS)
SETTINGS := $(foreach name,$(filter DOUKI_%,$(.VARIABLES)),$(if $(filter command,$(origin $(name))),$(name)))
$(foreach name,$(SETTINGS),$(eval override $(name) := $$(value $(name))))
export PORT DATA DATABASE_URL PLUGIN PRESETS $(SETTINGS)

JS := client/js
NPM := npm --prefix $(JS)
BUF := $(JS)/node_modules/.bin/buf
GOLANGCI_LINT ?= go tool -modfile tools/dev/go.mod golangci-lint
DIST ?= dist
# Those for which a release also has the command line.
SYSTEMS ?= darwin/arm64 windows/amd64
SEEDS ?= 10000
FUZZTIME ?= 15s

.PHONY: help run demo ballbattle ranked bench bench-net soak chaos crossplay test test-unit test-e2e test-js test-dotnet test-firefox
.PHONY: lint generate generate-games pins compatible baselines dist dist-js dist-nuget server-tools test-tools

help:
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "  make %-12s %s\n", $$1, $$2 }' Makefile

# Not `go run`, which would stand between make and the signals that stop the server.
run: server-tools ## Start a server. Takes PORT, DATA, DATABASE_URL, PLUGIN, PRESETS and any DOUKI_ setting
	@mkdir -p .build && flock .build/run.lock go build -buildvcs=false -o .build/run ./internal/dev/cmd/run
	@exec .build/run $(SETTINGS)

demo: server-tools ## Let bots play a short match, and compare their checksums
	@go run ./internal/dev/cmd/demo

ballbattle: server-tools ## Let bots play the example game
	@go run ./examples/ballbattle/bots

ranked: server-tools $(JS)/node_modules ## Let bots play the ranked example, from the queue to the leaderboard
	@go run ./internal/dev/cmd/ranked

test: ## Run every test, installing what they need
	@$(MAKE) test-unit
	@$(MAKE) test-e2e
	@$(MAKE) test-js

test-unit: test-tools
	go test -race $$(go list ./... | grep -v -e /internal/dev/e2e -e '/examples$$')

# Go cannot see that these tests depend on the plugin's source, so their results must not be cached.
# The parallel ones mostly wait for turns, so more run at once than a small machine has cores.
test-e2e: test-tools
	go test -count 1 -p 1 -parallel 4 -timeout 25m ./internal/dev/e2e/... ./examples

test-dotnet: test-tools ## Run the C# tests on .NET 8, in place of Mono
	CSHARP_RUNTIME=dotnet go test -count 1 ./internal/dev/mono/...
	CSHARP_RUNTIME=dotnet go test -count 1 -p 1 -parallel 4 -run CSharp ./internal/udp ./internal/dev/e2e

test-firefox: server-tools $(JS)/node_modules ## Run the playground's tests in Firefox, in place of Chromium
	@tools/install firefox
	TEST_BROWSER=firefox go test -count 1 -run 'Playground|WebTransport' ./internal/dev/e2e

test-js: test-tools
	$(NPM) test

soak: server-tools ## Run the simulator on SEEDS seeds, then every fuzz target for FUZZTIME
	go test ./internal/dev/sim -run TestSeeds -seeds $(SEEDS) -timeout 0
	go test ./internal/dev/sim/cluster -seeds $$(($(SEEDS) / 20)) -timeout 0
	go run ./internal/dev/cmd/relapse
	tools/fuzz $(FUZZTIME)

chaos: server-tools $(JS)/node_modules ## Play on two nodes through deploys, crashes and outages, for three minutes
	@tools/install mono dotnet
	@go run ./internal/dev/cmd/chaos

crossplay: server-tools $(JS)/node_modules ## Play one match in Go, TypeScript and C#, and compare their checksums
	@tools/install mono
	@go run ./internal/dev/cmd/crossplay

bench: server-tools $(JS)/node_modules ## Measure Douki beside its baselines
	@tools/install dotnet
	@go run ./internal/dev/cmd/bench

bench-net: server-tools $(JS)/node_modules ## Measure UDP and WebTransport beside WebSocket on a lossy link. Needs root
	@tools/install chromium
	@go run ./internal/dev/cmd/benchnet

# The linter's cache holds files' paths, so one that another checkout filled reports findings that this one has waived.
lint: $(JS)/node_modules ## Lint and type-check the Go, the TypeScript and the protocol
	GOLANGCI_LINT_CACHE="$(CURDIR)/.build/lint" $(GOLANGCI_LINT) run
	$(BUF) lint
	$(NPM) run lint
	$(NPM) run typecheck

generate: $(JS)/node_modules ## Rebuild the generated files, all of which are committed
	$(BUF) generate
	$(NPM) run generate
	go run ./internal/dev/cmd/gencsharp
	go run ./internal/dev/cmd/genworker
	@$(MAKE) generate-games
	tools/unity-meta

generate-games:
	find . -name node_modules -prune -o -name '.?*' -prune -o -name generated -type d -print0 | \
		xargs -0 -I {} go run ./cmd/douki generate {}/../game.proto

compatible: $(JS)/node_modules ## Check that the protocol and the Go API keep what the manual showed
	$(BUF) breaking --against .ci/baseline/wire.binpb
	tools/compatible

baselines: compatible ## Promise today's protocol and Go API, at a release
	$(BUF) build --exclude-source-info -o .ci/baseline/wire.binpb
	tools/compatible record

dist: $(JS)/node_modules ## Build the server, the plugin, the command line and the client packages into DIST
	@tools/install compilers postgres
	@SYSTEMS="$(SYSTEMS)" go run ./internal/dev/cmd/dist "$(DIST)"

# npm takes the licence only from the package's own folder.
dist-js: $(JS)/node_modules ## Build the TypeScript package alone into DIST
	@mkdir -p "$(DIST)" && cp LICENSE $(JS)/LICENSE
	$(NPM) run build
	to=$$(cd "$(DIST)" && pwd) && cd $(JS) && npm pack --ignore-scripts --loglevel=error --pack-destination "$$to"

dist-nuget: ## Build the C# NuGet packages alone into DIST
	@tools/install dotnet
	tools/dotnet pack tools/nuget/Douki.csproj --nologo --verbosity quiet --output "$(DIST)" >&2
	tools/dotnet pack tools/nuget/Douki.Rules.csproj --nologo --verbosity quiet --output "$(DIST)" >&2

pins: ## Name the modules whose versions differ from Nakama's. PLUGIN is another plugin's folder
	@go run ./internal/dev/cmd/pins -plugin "$${PLUGIN:-.}"

server-tools:
	@tools/install compilers $(if $(DATABASE_URL),,postgres)

test-tools: $(JS)/node_modules
	@tools/install compilers postgres chromium mono monolinker dotnet qemu compose

$(JS)/node_modules: $(JS)/package-lock.json
	@tools/install node
	$(NPM) ci --ignore-scripts --no-audit --no-fund
	@touch $@
