version: 2
project_name: kubectl-scale-sentry

before:
  hooks:
    # Every archive carries both agents, since the cluster's machines are not the user's.
    - make agents VERSION=v{{ .Version }}

builds:
  - main: ./cmd/kubectl-scale_sentry
    binary: kubectl-scale_sentry
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    ldflags: ["-s -w -X github.com/scale-sentry/kubectl-scale-sentry/pkg/version.linked=v{{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - name_template: "{{ .ProjectName }}_v{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    formats: [tar.gz]
    format_overrides:
      - {goos: windows, formats: [zip]}
    files:
      - LICENSE
      - {src: bin/scale-sentry-agent-linux-*, strip_parent: true}
      - {src: krew/kubectl_complete-scale_sentry, strip_parent: true}

checksum:
  name_template: checksums.txt

release:
  prerelease: auto

changelog:
  disable: true
