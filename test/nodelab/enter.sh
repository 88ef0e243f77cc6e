#!/bin/bash
# Started by up.sh only, in the lab's cgroup namespace. Enters the other namespaces.
set -euo pipefail; . "$(dirname "$0")/env.sh"
# In cgroup v2, only a cgroup without processes can pass controllers on to the pods'.
while read -r c; do
  if [ -e $c/cgroup.controllers ]; then mkdir $c/node; echo $$ >$c/node/cgroup.procs; fi
done <$S/cgroups
exec unshare --net --mount --propagation private --pid --fork --kill-child --mount-proc --uts --ipc $L/node.sh
