#!/usr/bin/env bash
# build_with_twin.sh FERRY cc|c++|fc ARCHITECTURE PROGRAM ARGUMENT...
# Builds PROGRAM with a real code object, and PROGRAM.twin with the bitcode that the stand-in runs.
set -euo pipefail
simulator=sim-amdgpu32
[[ $3 == gfx9* ]] && simulator=sim-amdgpu
"$1" "$2" --for "$3" "${@:5}" -o "$4"
"$1" "$2" --for "$simulator" "${@:5}" -o "$4.twin"
