name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: write

jobs:
  release:
    runs-on: ubuntu-latest
    env:
      GOFLAGS: -trimpath
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - run: make test
      - uses: goreleaser/goreleaser-action@v6
        with:
          version: "~> v2"
          args: release --clean
        env:
          GITHUB_TOKEN: ${{ secrets.GITHUB_TOKEN }}
      - name: Put the release into the Krew index
        if: ${{ !contains(github.ref_name, '-') }}
        env:
          BRANCH: ${{ github.event.repository.default_branch }}
        run: |
          home="$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
          go run ./tools/krew -homepage "$home" -base-url "$home/releases/download/$GITHUB_REF_NAME" >dist/scale-sentry.yaml
          git switch "$BRANCH"
          cp dist/scale-sentry.yaml plugins/
          git add plugins
          git -c user.name="$GITHUB_ACTOR" -c user.email="$GITHUB_ACTOR@users.noreply.github.com" commit -m "Put $GITHUB_REF_NAME into the Krew index"
          git push
