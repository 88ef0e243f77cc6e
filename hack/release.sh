#!/usr/bin/env bash
# Releases pkgctl and the providers (those listed below, or the named ones) as one GitHub release. Safe to run again.
# Usage: GITHUB_TOKEN=... hack/release.sh VERSION [PROVIDER...]
set -euo pipefail
cd "$(dirname "$0")/.."
version=${1:?give the version, such as v0.1.0}
version=v${version#v}
shift
# kubevirt-operator has no lock file, so nothing pins what it would ship. Add it here when it has one.
[ $# -gt 0 ] || set -- kamaji-core kamaji-datastore metallb

make build
bin/pkgctl build --locked --version "$version" "$@"
# Whatever would be refused is refused before there is a draft.
bin/pkgctl publish --dry-run --version "$version" "$@"

# GoReleaser needs the tag. It stays local: GitHub makes its own when the release becomes public.
if ! git rev-parse --quiet --verify "refs/tags/$version" >/dev/null; then
  git tag "$version"
  trap 'git tag --delete "$version" >/dev/null' EXIT
fi
GORELEASER_CURRENT_TAG=$version goreleaser release --clean

# --attach finds GoReleaser's uploads in the draft, and repeats any that is missing or broken.
attach=()
while read -r _ name; do
  attach+=(--attach "dist/$name")
done <dist/pkgctl_checksums.txt
bin/pkgctl publish --version "$version" --attach dist/pkgctl_checksums.txt "${attach[@]}" "$@"
