#!/bin/bash
# calls.sh PROGRAM...: runs a program, and prints each `case NAME` that it writes to standard error
# with the calls to the plugin that follow, up to its next `end`.
set -o pipefail
FERRY_FAIL_CALL=0 LIBOMPTARGET_DEBUG=device::failing=trace "$@" 2>&1 | awk '
  $1 == "case" { printf "%s:", $2; shown = 1; next }
  $1 == "end" { print "."; shown = 0; next }
  !/omptarget debug/ { print; next }
  shown && sub(/_or_hold$/, "") >= 0 && $NF ~ /^(launch|wait|signal|wait_for|wait_on_host|copy|scatter|gather)$/ { printf " %s", $NF }'
