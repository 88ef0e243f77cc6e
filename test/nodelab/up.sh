#!/bin/bash
# Starts a fresh one-node cluster with its state in $NODELAB_DIR. Use it through in.sh; stop it with down.sh.
set -euo pipefail; . "$(dirname "$0")/env.sh"
[ ! -e $S/cgroups ] || { echo "$DIR holds a lab; run down.sh first, or set another NODELAB_DIR" >&2; exit 1; }
rm -rf --one-file-system $S; mkdir -p $S/{log,lib,varlog,cni,home} $IMAGES; chmod 700 $S; cd $S
[ -e $IMAGES/pause.tar ] || $L/mkimage.sh nodelab.local/pause:1 $IMAGES/pause.tar '["sleep","2147483647"]'
[ -e $IMAGES/busybox.tar ] || $L/mkimage.sh nodelab.local/busybox:1 $IMAGES/busybox.tar '["sh"]'
[ -e $IMAGES/kubectl.tar ] || NO_SHELL=1 $L/mkimage.sh nodelab.local/kubectl:1 $IMAGES/kubectl.tar '["kubectl"]' $BIN/kubectl
openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 7 -subj /CN=nodelab -keyout api.key -out api.crt \
  -addext "subjectAltName=IP:127.0.0.1,IP:$IP,IP:10.96.0.1,DNS:kubernetes.default.svc" 2>/dev/null
openssl genrsa -out sa.key 2048 2>/dev/null
T=$(openssl rand -hex 16); echo "$T,admin,admin,system:masters" >tokens.csv; : >resolv.conf
cat >kubeconfig <<E
apiVersion: v1
kind: Config
clusters: [{name: nodelab, cluster: {server: "https://127.0.0.1:6443", certificate-authority: $S/api.crt}}]
users: [{name: admin, user: {token: "$T"}}]
contexts: [{name: nodelab, context: {cluster: nodelab, user: admin}}]
current-context: nodelab
E
cat >containerd.toml <<E
version = 2
root = "/run/containerd-root"   # in memory, so that no container waits for a disk
disabled_plugins = ["io.containerd.internal.v1.opt"]
[plugins."io.containerd.grpc.v1.cri"]
  sandbox_image = "nodelab.local/pause:1"
  restrict_oom_score_adj = true   # no CAP_SYS_RESOURCE here: do not ask for negative OOM scores
[plugins."io.containerd.grpc.v1.cri".cni]
  bin_dir = "/usr/lib/cni"
  conf_dir = "$S/cni"
E
cat >cni/10-nodelab.conflist <<E
{"cniVersion":"1.0.0","name":"nodelab","plugins":[{"type":"bridge","bridge":"cni0","isGateway":true,"hairpinMode":true,
 "ipam":{"type":"host-local","subnet":"10.244.0.0/24","routes":[{"dst":"10.96.0.0/16"}]}}]}
E
cat >kubelet.yaml <<E
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
protectKernelDefaults: true
cgroupDriver: cgroupfs
failCgroupV1: false
oomScoreAdj: 0
address: $IP
authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
resolvConf: $S/resolv.conf
volumePluginDir: $S/flex
imageGCHighThresholdPercent: 100
evictionHard: {memory.available: 100Mi}
localStorageCapacityIsolation: false
kubeAPIQPS: 500
kubeAPIBurst: 1000
crashLoopBackOff: {maxContainerRestartPeriod: 2s}
featureGates: {KubeletCrashLoopBackOffMax: true}
E
own_cgroups >cgroups
while read -r c; do mkdir $c
  case $c in */cpuset/*) for f in cpus mems; do cat $c/../cpuset.$f >$c/cpuset.$f; done;; esac
done <cgroups
( while read -r c; do echo $BASHPID >$c/cgroup.procs; done <cgroups
  self=$BASHPID; cut -d' ' -f1,22 /proc/$self/stat >pid
  exec setsid env -i PATH=$PATH HOME=$S/home NODELAB_BIN=$BIN NODELAB_DIR=$DIR unshare --cgroup $L/enter.sh
) >log/node.log 2>&1 </dev/null &
until [ "$($L/in.sh kubectl get node nodelab -o 'jsonpath={.status.conditions[?(@.type=="Ready")].status}{.spec.taints}' 2>/dev/null)" = True ] &&
  $L/in.sh kubectl get sa/default cm/kube-root-ca.crt >/dev/null 2>&1 && $L/in.sh iptables-save -t nat | grep 10.96.0.1/ >/dev/null; do
  [ $SECONDS -lt ${NODELAB_TIMEOUT:-180} ] && [ -e /proc/$! ] || { tail $S/log/*.log; echo "not ready; see $S/log, then run down.sh"; exit 1; } >&2
  sleep .5
done
echo "nodelab up in ${SECONDS}s; try $L/in.sh kubectl get nodes"
