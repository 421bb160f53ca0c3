"""fail_each_call.py PROGRAM...: runs a program once for each of its calls to the plugin, with that
call failing, and prints how the runs ended. Any run that ends in another way is an error."""

import os
import re
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor


def run(call: int) -> subprocess.CompletedProcess[str]:
    # Falling back is allowed, so that a program can tell if it happens.
    settings = {"OMP_TARGET_OFFLOAD": "default", "LIBOMPTARGET_DEBUG": "device::failing=trace"}
    environment = os.environ | settings | {"FERRY_FAIL_CALL": str(call)}
    return subprocess.run(sys.argv[1:], env=environment, capture_output=True, text=True, timeout=60)


def held(result: subprocess.CompletedProcess[str]) -> int:
    return int(["0", *re.findall(r"(\d+) allocations and pins are held", result.stderr)][-1])


def judge(call: int) -> str:
    result = run(call)
    failed = re.search(r"makes call \d+, (\w+), fail", result.stderr)
    errors = re.findall(r"omptarget error: .*", result.stderr)
    is_explained = all("FERRY_FAIL_CALL made" in error for error in errors)
    # The programs announce each step on both streams, and only stdout is buffered.
    is_flushed = re.findall("step .*", result.stderr) == re.findall("step .*", result.stdout)
    if result.returncode == 0 and result.stdout == clean.stdout and held(result) <= held(clean):
        outcome = "recovered"
    elif result.returncode == 1 and errors and clean.stdout.startswith(result.stdout):
        outcome = "stopped"
    else:
        outcome = None
    if not (failed and outcome and is_explained and is_flushed):
        sys.exit(f"call {call}: status {result.returncode}\n{result.stdout}{result.stderr}")
    return f"{failed[1]} {outcome}"


clean = run(0)
calls = len(re.findall(r"call \d+ is", clean.stderr))
if clean.returncode != 0 or calls == 0:
    sys.exit(f"with no failure: status {clean.returncode}, {calls} calls\n{clean.stderr}")
with ThreadPoolExecutor(min(4, os.cpu_count() or 1)) as workers:
    for outcome, count in sorted(Counter(workers.map(judge, range(1, calls + 1))).items()):
        print(f"{outcome}: {count}")
