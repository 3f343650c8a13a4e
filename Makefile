# A version that conda-forge has, built with the Go release of go.mod or a later one.
GOLANGCI_LINT_VERSION := v2.12.2
GOLANGCI_LINT := .tools/golangci-lint-$(GOLANGCI_LINT_VERSION)/golangci-lint

# Trades memory for time in the compiler and the linter. Tests run without it.
FEWER_GCS := GOGC=400 GOMEMLIMIT=3GiB

# Leaves out SQLite's translated C and its libc, though not the driver. They work
# on memory that the detector does not watch, and it slows them severalfold.
RACE := -race -gcflags=modernc.org/...lib...=-race=false

.PHONY: test test-current faults bench dist lint generate tools servers render

# The tests in deploy also check that the generated files are current. They
# run programs that Go's test cache knows nothing of, hence -count=1. They
# mostly wait for those programs, hence more of them at once than a small
# machine has cores. Their own vet would repeat a part of the one above.
test: servers lint
	$(FEWER_GCS) go vet ./...
	$(FEWER_GCS) go build $(RACE) ./...
	BENCHTAIL_REQUIRE_SERVERS=true go test $(RACE) -vet=off -count=1 -parallel=4 ./...

# The tests in deploy on today's Prometheus, VictoriaMetrics and Kubernetes, in place
# of Debian's. Not part of test: building the servers takes minutes.
# TESTS is a pattern of the tests to run.
TESTS ?= .
test-current: servers
	bash .ci/fetch-current .tools
	PATH="$(CURDIR)/.tools/current:$$PATH" BENCHTAIL_REQUIRE_SERVERS=true BENCHTAIL_CURRENT=true \
		go test -count=1 -timeout=30m -parallel=4 -run '$(TESTS)' -skip 'Chromium|Systemd|NoInput' ./deploy

# The long form of the fault test, of which test runs a short one.
KILLS ?= 100
SEED ?= 1
faults: servers
	BENCHTAIL_REQUIRE_SERVERS=true BENCHTAIL_KILLS=$(KILLS) BENCHTAIL_SEED=$(SEED) \
		go test -count=1 -timeout=0 -v -run '^TestNoSampleIsLostOrDoubledByFaults$$' ./deploy

# See docs/performance.md. It needs Linux, 5 GB of temporary space and a quiet machine.
# PARTS is a pattern of peers, sending, alone, idle, limits and tenfold.
PARTS ?= .
bench: servers
	go test -run '^$$' -bench GoText -benchtime=5s ./parsers
	go test -run '^$$' -bench Append -benchtime=5x ./exporter/internal/intake/ingest
	BENCHTAIL_REQUIRE_SERVERS=true BENCHTAIL_BENCH=true go test -count=1 -timeout=0 -v -run '^TestBench$$/($(PARTS))' ./deploy

dist:
	bash .ci/dist dist

# The linter caches findings with their absolute paths, and would hand them to
# another checkout, where no rule about a path matches. So each has its own cache.
lint: $(GOLANGCI_LINT)
	GOLANGCI_LINT_CACHE="$(CURDIR)/.tools/lint-cache$(CURDIR)" $(FEWER_GCS) $(GOLANGCI_LINT) run ./...

generate:
	go run ./cmd/benchtail generate --out deploy

# Not part of test: it needs Node.js, Chromium and 450 MB of npm packages.
# HISTORY is a folder of a real project's JSON results, to draw as well.
render: deploy/render/node_modules/.package-lock.json
	go build -o .tools/benchtail ./cmd/benchtail
	node deploy/render/check.mjs .tools/benchtail deploy/grafana/dashboards deploy/render/out $(HISTORY)

deploy/render/node_modules/.package-lock.json: deploy/render/package-lock.json
	cd deploy/render && npm ci --legacy-peer-deps --ignore-scripts

tools: servers $(GOLANGCI_LINT)

servers:
	@bash .ci/fetch-servers .tools
	@bash .ci/fetch-compose .tools
	@bash .ci/fetch-chromium .tools

$(GOLANGCI_LINT):
	bash .ci/fetch-linter $(@D) $(GOLANGCI_LINT_VERSION)
