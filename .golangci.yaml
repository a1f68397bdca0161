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
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/scale-sentry/kubectl-scale-sentry]
