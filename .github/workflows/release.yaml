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
          # go.mod names the oldest Go that works. A release takes the latest security fixes.
          go-version: "1.26"
          check-latest: true
      # With CI set, tests fail for want of the servers that .ci/run installs.
      - run: env -u CI make test
      - uses: goreleaser/goreleaser-action@v6
        with:
          version: "~> v2"
          args: release --clean
        env:
          GITHUB_TOKEN: ${{ secrets.GITHUB_TOKEN }}
          # The commit may also have the tag of a prerelease.
          GORELEASER_CURRENT_TAG: ${{ github.ref_name }}
      - name: Put the release into the Krew index
        env:
          BRANCH: ${{ github.event.repository.default_branch }}
        run: |
          # Neither a prerelease nor a fix to an older version takes the place of the newest.
          git fetch --tags origin
          [ "$(git tag --list 'v*' --sort=v:refname | grep -v -- - | tail -1)" = "$GITHUB_REF_NAME" ] || exit 0
          home="$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
          go run ./tools/krew -homepage "$home" -base-url "$home/releases/download/$GITHUB_REF_NAME" >dist/scale-sentry.yaml
          git switch -C "$BRANCH" --track "origin/$BRANCH"
          cp dist/scale-sentry.yaml plugins/
          git add plugins
          git -c user.name="$GITHUB_ACTOR" -c user.email="$GITHUB_ACTOR@users.noreply.github.com" commit -m "Put $GITHUB_REF_NAME into the Krew index"
          git push
