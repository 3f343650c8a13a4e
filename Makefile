GOLANGCI_LINT_VERSION := v2.15.0
GOLANGCI_LINT := .tools/golangci-lint-$(GOLANGCI_LINT_VERSION)/golangci-lint

.PHONY: test faults bench dist lint generate tools servers render

# The tests in deploy also check that the generated files are current. They
# run programs that Go's test cache knows nothing of, hence -count=1. They
# mostly wait for those programs, hence more of them at once than a small
# machine has cores.
test: servers lint
	go vet ./...
	go build ./...
	BENCHTAIL_REQUIRE_SERVERS=true go test -race -count=1 -parallel=4 ./...

# The long form of the fault test, of which test runs a short one.
KILLS ?= 100
SEED ?= 1
faults: servers
	BENCHTAIL_REQUIRE_SERVERS=true BENCHTAIL_KILLS=$(KILLS) BENCHTAIL_SEED=$(SEED) \
		go test -count=1 -timeout=0 -v -run '^TestNoSampleIsLostOrDoubledByFaults$$' ./deploy

# See docs/performance.md. It needs Linux, 5 GB of temporary space and a quiet machine.
# PARTS is a pattern of peers, sending, alone, idle and tenfold.
PARTS ?= .
bench: servers
	go test -run '^$$' -bench 'Benchfmt|Parse/gobench' -count=3 ./parsers
	BENCHTAIL_REQUIRE_SERVERS=true BENCHTAIL_BENCH=true go test -count=1 -timeout=0 -v -run '^TestBench$$/$(PARTS)' ./deploy

dist:
	bash .ci/dist dist

lint: $(GOLANGCI_LINT)
	$(GOLANGCI_LINT) run ./...

generate:
	go run ./cmd/benchtail generate --out deploy

# Not part of test: it needs Node.js, Chromium and 450 MB of npm packages.
render: deploy/render/node_modules/.package-lock.json
	go build -o .tools/benchtail ./cmd/benchtail
	node deploy/render/check.mjs .tools/benchtail deploy/grafana/dashboards deploy/render/out

deploy/render/node_modules/.package-lock.json: deploy/render/package-lock.json
	cd deploy/render && npm ci --legacy-peer-deps --ignore-scripts

tools: servers $(GOLANGCI_LINT)

servers:
	@bash .ci/fetch-servers .tools
	@bash .ci/fetch-compose .tools
	@bash .ci/fetch-chromium .tools

$(GOLANGCI_LINT):
	GOBIN="$(CURDIR)/$(@D)" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT_VERSION)
