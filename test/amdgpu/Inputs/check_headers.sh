#!/usr/bin/env bash
# check_headers.sh INCLUDE_FOLDER HEADER PROGRAM [ABSENT_NAME...]
# Holds the plugin's declarations against real headers.
set -euo pipefail
"$(dirname "$0")/../../../target/release/ferry-hip-claims" c++ "${@:4}" >"$3.cpp"
clang++ -isystem "$1" -include "$2" -Wno-deprecated-declarations "$3.cpp" -o "$3"
"$3"
