#!/usr/bin/env bash
# check_library.sh FERRY ROCM OPTIONAL_FUNCTION...
# Lists the devices with a real ROCm. That fails for want of a required function; the optional ones
# are looked up here, as the plugin does it.
set -euo pipefail
export ROCM_PATH=$2 LD_LIBRARY_PATH=$2/lib
"$1" devices
python3 -c 'import ctypes, sys; [ctypes.CDLL(sys.argv[1])[name] for name in sys.argv[2:]]' \
  "$2/lib/libamdhip64.so" hsa_amd_register_system_event_handler "${@:3}"
