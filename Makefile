PREFIX ?= $(HOME)/.local
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null)
MODULE := github.com/scale-sentry/kubectl-scale-sentry
LDFLAGS := -s -w -X $(MODULE)/pkg/version.linked=$(VERSION)
ARCHES := amd64 arm64
AGENTS := $(ARCHES:%=bin/scale-sentry-agent-linux-%)
PLUGIN := bin/kubectl-scale_sentry$(shell go env GOEXE)
IMAGE_PLUGINS := $(ARCHES:%=bin/kubectl-scale_sentry-linux-%)
IMAGE ?= scale-sentry:$(or $(VERSION),dev)

export CGO_ENABLED := 0

.PHONY: build agents install image test e2e bench demo lint clean $(PLUGIN) $(AGENTS) $(IMAGE_PLUGINS)

build: $(PLUGIN) agents

agents: $(AGENTS)

$(PLUGIN):
	go build -ldflags '$(LDFLAGS)' -o $@ ./cmd/kubectl-scale_sentry

$(AGENTS): bin/scale-sentry-agent-linux-%:
	GOOS=linux GOARCH=$* go build -ldflags '$(LDFLAGS)' -o $@ ./cmd/scale-sentry-agent

install: build
	install -d '$(PREFIX)/bin' '$(PREFIX)/libexec/scale-sentry'
	install $(PLUGIN) krew/kubectl_complete-scale_sentry '$(PREFIX)/bin'
	install $(AGENTS) '$(PREFIX)/libexec/scale-sentry'

$(IMAGE_PLUGINS): bin/kubectl-scale_sentry-linux-%:
	GOOS=linux GOARCH=$* go build -ldflags '$(LDFLAGS)' -o $@ ./cmd/kubectl-scale_sentry

# IMAGE=REGISTRY/NAME:TAG names the image. PUSH=1 pushes it in place of writing an archive.
image: $(IMAGE_PLUGINS) $(AGENTS)
	go run ./tools/image -image '$(IMAGE)' -arches '$(ARCHES)' -version '$(VERSION)' $(if $(filter-out 0 no false,$(PUSH)),-push,-archive dist/scale-sentry-image.tar)

test:
	go test ./...

# RUN=pattern picks tests, and GOFLAGS=-v shows what they measure. They spend their time waiting for
# the cluster, so several run at once; many more would keep a two-core node from starting pods in time.
e2e: build
	test/testbed/testbed with go test -tags e2e -count=1 -parallel 10 -timeout 25m -run '$(RUN)' ./test/e2e

# Needs Linux, two cores, and Debian's nginx-light, wrk and nghttp2-client. BENCH=pattern picks cases.
bench: $(PLUGIN) bin/scale-sentry-agent-linux-$(shell go env GOARCH) bin/vegeta
	CI=true go test -tags bench -count=1 -timeout 1h -run '$(BENCH)' -v ./test/bench

bin/vegeta:
	GOBIN='$(CURDIR)/bin' go install github.com/tsenart/vegeta/v12@v12.12.0

demo: build
	samples/demo.sh '$(CONTEXT)'

lint:
	golangci-lint run
	go vet -tags e2e,bench ./...

clean:
	rm -rf bin dist
