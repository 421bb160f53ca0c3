#!/bin/bash
# Builds one file with clang 23, which can be had without its offload tools and headers. So the other
# steps are LLVM 22's: a GPU's code goes to the compiler stage as text, before any pass has run on it.
# Usage: clang_23.sh TARGET SOURCE OUTPUT [OPTION...]
set -euo pipefail
target=$1 source=$2 output=$3
shift 3
build=$(dirname "$0")/../../../build
ferry=$build/stage/bin/ferry
clang_23=("$build/downloads/llvm-23/bin/clang-23" --target=x86_64-pc-linux-gnu -fopenmp -nogpulib
  -I"$build/stage/include" -Wno-unused-command-line-argument "$@")

if [[ $target == host ]]; then
  "${clang_23[@]}" -fopenmp-targets=x86_64-pc-linux-gnu -c "$source" -o "$output.o"
else
  architecture=${target/#sim/sm_70}
  clang_23+=(--offload-arch="$architecture" -nogpuinc --cuda-feature=+ptx80)
  "${clang_23[@]}" --offload-device-only -S -emit-llvm -Xclang -disable-llvm-passes "$source" -o "$output.ll"
  opt -load-pass-plugin="$build/stage/lib/ferry/libferry-compiler.so" -passes='lto-pre-link<O1>' \
    "$output.ll" -o "$output.bc"
  llvm-offload-binary -o "$output.image" \
    --image="file=$output.bc,triple=nvptx64-nvidia-cuda,arch=$architecture,kind=openmp"
  "${clang_23[@]}" --offload-host-only -Xclang -fembed-offload-object="$output.image" -c "$source" -o "$output.o"
fi
"$ferry" c++ --for "$target" -O1 "$output.o" -o "$output"
