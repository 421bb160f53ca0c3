#!/usr/bin/env bash
# on_stand_in.sh 5|6|7 TWIN COMMAND...
# Runs a command with the stand-in as that version of ROCm. TWIN is the bitcode that it runs in place
# of a code object, or a program that carries such bitcode, or - for none.
set -euo pipefail
ROCM_PATH=$(mktemp -d)
export ROCM_PATH
trap 'rm -r "$ROCM_PATH"' EXIT
mkdir "$ROCM_PATH/lib"
checkout=$(realpath "$(dirname "$0")/../../..")
ln -s "$checkout/target/release/libhip_stand_in.so" "$ROCM_PATH/lib/libamdhip64.so.$1"
if [[ $2 == *.bc ]]; then
  export HIP_STAND_IN_TWIN=$2
elif [[ $2 != - ]]; then
  export HIP_STAND_IN_TWIN=$ROCM_PATH/twin.bc
  llvm-objcopy --dump-section .llvm.offloading="$ROCM_PATH/images" "$2" /dev/null
  llvm-offload-binary "$ROCM_PATH/images" --image=file="$HIP_STAND_IN_TWIN",kind=openmp
fi
"${@:3}"
