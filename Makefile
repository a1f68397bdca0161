PREFIX ?= $(HOME)/.local
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null)
MODULE := github.com/scale-sentry/kubectl-scale-sentry
LDFLAGS := -s -w -X $(MODULE)/pkg/version.linked=$(VERSION)
ARCHES := amd64 arm64
AGENTS := $(ARCHES:%=bin/scale-sentry-agent-linux-%)
PLUGIN := bin/kubectl-scale_sentry$(shell go env GOEXE)

export CGO_ENABLED := 0

.PHONY: build install test e2e bench demo lint clean $(PLUGIN) $(AGENTS)

build: $(PLUGIN) $(AGENTS)

$(PLUGIN):
	go build -ldflags '$(LDFLAGS)' -o $@ ./cmd/kubectl-scale_sentry

$(AGENTS): bin/scale-sentry-agent-linux-%:
	GOOS=linux GOARCH=$* go build -ldflags '$(LDFLAGS)' -o $@ ./cmd/scale-sentry-agent

install: build
	install -d '$(PREFIX)/bin' '$(PREFIX)/libexec/scale-sentry'
	install $(PLUGIN) '$(PREFIX)/bin'
	install $(AGENTS) '$(PREFIX)/libexec/scale-sentry'

test:
	go test ./...

# RUN=pattern picks tests. They spend their time waiting for the cluster, so many run at once.
e2e: build
	test/testbed/testbed with go test -tags e2e -count=1 -parallel 16 -timeout 25m -run '$(RUN)' -v ./test/e2e

# Needs Linux, two cores, and Debian's nginx-light, wrk and nghttp2-client. BENCH=pattern picks cases.
bench: $(PLUGIN) bin/scale-sentry-agent-linux-$(shell go env GOARCH) bin/vegeta
	CI=true go test -tags bench -count=1 -timeout 1h -run '$(BENCH)' -v ./test/bench

bin/vegeta:
	GOBIN='$(CURDIR)/bin' go install github.com/tsenart/vegeta/v12@v12.12.0

demo: build
	samples/demo.sh '$(CONTEXT)'

lint:
	golangci-lint run
	go vet -tags e2e ./...

clean:
	rm -rf bin dist
