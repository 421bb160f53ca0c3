#!/bin/bash
# Builds the installed examples with CMake and runs one, as a user who has no Rust would.
# Usage: build_example.sh PREFIX NEW_FOLDER
set -euxo pipefail
prefix=$(realpath "$1")
work=$2
llvm=$(dirname "$(command -v clang)")
unset LD_LIBRARY_PATH
export PATH=$llvm:/usr/bin:/bin

cmake -S "$prefix/share/doc/ferry/examples" -B "$work" -DCMAKE_PREFIX_PATH="$prefix" \
  -DCMAKE_C_COMPILER=clang -DFERRY_FOR=host,sim -DCMAKE_C_FLAGS=-Werror \
  -DCMAKE_DISABLE_FIND_PACKAGE_MPI=ON
cmake --build "$work"
ldd "$work/heat" | grep -F "libomptarget.so.22.1 => $prefix/lib/"
"$prefix/bin/ferry" run --on host "$work/heat" | grep ': correct$'
