# Start a release from the Actions tab, or with: gh workflow run release.yaml -f version=v0.1.0
# Do not push the tag: publishing creates it. A tag with no release breaks `clusterctl upgrade plan`.
name: Release

on:
  workflow_dispatch:
    inputs:
      version:
        description: Version to release, such as v0.1.0
        required: true

permissions:
  contents: write

concurrency: release

jobs:
  release:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    env:
      GOFLAGS: -trimpath
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - uses: goreleaser/goreleaser-action@v6
        with:
          version: v2.11.2
          install-only: true
      - run: make test
      - run: hack/release.sh "$VERSION"
        env:
          GITHUB_TOKEN: ${{ github.token }}
          VERSION: ${{ inputs.version }}
