#!/usr/bin/env bash
# Loads the images of a release into a kind cluster, and first pulls those that Docker lacks. Needs Docker 28 or later.
set -euo pipefail
cluster=${1:-} release=${2:-}
if [ ! -f "$release/images.txt" ]; then
  echo "$0: '$release' has no images.txt; name a release, as in: make kind-load RELEASE=release/addon-metallb/v0.1.0" >&2
  exit 1
fi

platform=$(docker version --format '{{.Server.Os}}/{{.Server.Arch}}')
archive=$(mktemp)
trap 'rm -f "$archive"' EXIT
while read -r image <&3; do
  case $image in
    '' | '#'*) continue ;;
    # Docker saves an image without the name by digest that the kubelet would look for.
    *@* | *'${'*) echo "skipping $image, which the node pulls itself" >&2; continue ;;
  esac
  docker image inspect "$image" >/dev/null 2>&1 || docker pull "$image"
  # `kind load docker-image` fails on a multi-platform image of which Docker's containerd store holds one platform.
  docker save --platform "$platform" --output "$archive" "$image"
  kind load image-archive --name "$cluster" "$archive"
done 3<"$release/images.txt"
