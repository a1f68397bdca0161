version: "2"
run:
  build-tags: [e2e, bench]
linters:
  default: standard
  enable: [bodyclose, depguard, errorlint, gochecknoinits, misspell, nilerr, unconvert]
  settings:
    misspell:
      mode: restricted
    errcheck:
      # Progress and messages: there is nowhere to report that they could not be written.
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    # The import directions of docs/architecture.md.
    depguard:
      rules:
        agent:
          files: ["**/pkg/load/**", "**/pkg/agent/**", "**/pkg/restore/**", "**/cmd/scale-sentry-agent/**"]
          deny:
            - {pkg: k8s.io, desc: the agent stays small}
            - {pkg: sigs.k8s.io, desc: the agent stays small}
        pure:
          files: ["**/pkg/api/**", "**/pkg/autoscale/**", "**/pkg/condition/**", "**/pkg/record/**", "**/pkg/analyze/**", "**/pkg/audit/**", "**/pkg/report/**", "**/pkg/plan/**", "**/pkg/har/**", "!$test"]
          deny:
            - {pkg: k8s.io/client-go, desc: "data in, data out"}
            - {pkg: github.com/scale-sentry/kubectl-scale-sentry/pkg/kube, desc: "data in, data out"}
            - {pkg: github.com/scale-sentry/kubectl-scale-sentry/pkg/run, desc: "data in, data out"}
        cluster:
          files: ["**/pkg/kube/**", "**/pkg/target/**", "**/pkg/edge/**", "**/pkg/observe/**", "**/pkg/agentpod/**", "**/pkg/fleet/**", "**/pkg/chaos/**", "**/pkg/store/**", "**/pkg/inventory/**", "!$test"]
          deny:
            - {pkg: github.com/scale-sentry/kubectl-scale-sentry/pkg/run, desc: runs use the cluster and not the other way round}
            - {pkg: github.com/scale-sentry/kubectl-scale-sentry/pkg/report, desc: only commands print}
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/scale-sentry/kubectl-scale-sentry]
