#!/bin/bash
# Ends the lab's PID 1 by id; the kernel then ends the rest of its pid namespace and drops its mounts and network. Keeps the logs.
set -u; . "$(dirname "$0")/env.sh"
if p=$(lab_init) && [ -n "$p" ]; then kill -KILL $p; fi
if [ -e $S/cgroups ]; then
  # A cgroup can go only once its last process has.
  while read -r c; do
    until [ ! -d $c ] || find $c -depth -type d -exec rmdir {} + 2>/dev/null; do
      [ $SECONDS -lt 60 ] || { echo "nodelab: $c still holds processes" >&2; exit 1; }
      sleep .1
    done
  done <$S/cgroups
fi
find $S -xdev -mindepth 1 -maxdepth 1 ! -name log -exec rm -rf --one-file-system {} + 2>/dev/null
echo "nodelab down"
