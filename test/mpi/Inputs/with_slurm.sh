#!/bin/bash
# Runs a command beside a Slurm of one node. Its network is a loopback of its own, and its processes
# end with the command. Usage: with_slurm.sh UNPACKED_SLURM NEW_FOLDER COMMAND...
set -euo pipefail
if [[ $$ != 1 ]]; then
  exec unshare --net --pid --fork --mount-proc --kill-child "$0" "$@"
fi
slurm=$1 work=$2
shift 2

ip link set lo up
# With only 127.0.0.1, glibc would tell Slurm that there is no IPv4.
ip address add 127.0.0.2/8 dev lo

rm -rf "$work" && mkdir -p "$work"
# Its sockets' paths must be short.
spool=$(mktemp -d)
trap 'rm -rf "$spool"' EXIT
plugins=$slurm/usr/lib/x86_64-linux-gnu/slurm-wlm
export PATH=$slurm/usr/bin:$slurm/usr/sbin:$PATH SLURM_CONF=$work/slurm.conf
export LD_LIBRARY_PATH=$plugins:$LD_LIBRARY_PATH
cat >"$SLURM_CONF" <<END
ClusterName=test
SlurmctldHost=$(hostname -s)(127.0.0.1)
SlurmUser=root
AuthType=auth/none
CredType=cred/none
PluginDir=$plugins
ProctrackType=proctrack/pgid
SlurmdParameters=config_overrides
StateSaveLocation=$work/state
SlurmdSpoolDir=$spool
SlurmctldPidFile=$work/controller.pid
SlurmdPidFile=$work/node.pid
NodeName=node NodeHostname=$(hostname -s) NodeAddr=127.0.0.1 CPUs=4
PartitionName=all Nodes=node Default=YES
END
slurmctld-wlm -D >"$work/controller.log" 2>&1 &
slurmd-wlm -D -N node -d "$slurm/usr/sbin/slurmstepd-wlm" >"$work/node.log" 2>&1 &
until [[ $(sinfo --noheader --format=%T) == idle ]]; do
  # Each must still be there.
  if [[ $(jobs -rp | wc -l) != 2 ]]; then
    cat "$work"/*.log
    exit 1
  fi
  sleep 0.2
done
"$@"
