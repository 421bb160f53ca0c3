#!/bin/bash
# Runs the solver on one rank and on four, and compares. Usage: halo.sh PROGRAM LAUNCHER [OPTION...]
set -euxo pipefail
program=$1
shift
export FERRY_DEVICE_PER_RANK=on

"$@" -n 1 "$program" 25 | grep 'checksum.*correct' >"$program.one"
"$@" -n 4 "$program" 25 >"$program.four"
grep checksum "$program.four" | diff "$program.one" -
for rank in 0 1 2 3; do
  grep -x -E "rank $rank has (rows .* on HOST-$rank|columns .*)" "$program.four"
done

# Any MPI can read a host device's memory, so that serves to try the other way.
"$@" -n 4 "$program" --gpu-aware 25 | grep checksum | diff "$program.one" -
