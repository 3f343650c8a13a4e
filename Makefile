GOLANGCI_LINT_VERSION := v2.15.0
GOLANGCI_LINT := .tools/golangci-lint-$(GOLANGCI_LINT_VERSION)/golangci-lint

.PHONY: test lint generate tools servers

# The tests in deploy also check that the generated files are current. They
# run programs that Go's test cache knows nothing of, hence -count=1. They
# mostly wait for those programs, hence more of them at once than a small
# machine has cores.
test: servers lint
	go vet ./...
	go build ./...
	BENCHTAIL_REQUIRE_SERVERS=true go test -race -count=1 -parallel=4 ./...

lint: $(GOLANGCI_LINT)
	$(GOLANGCI_LINT) run ./...

generate:
	go run ./cmd/benchtail generate --out deploy

tools: servers $(GOLANGCI_LINT)

servers:
	@bash .ci/fetch-servers .tools

$(GOLANGCI_LINT):
	GOBIN="$(CURDIR)/$(@D)" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT_VERSION)
