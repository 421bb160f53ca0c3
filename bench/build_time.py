#!/usr/bin/env python3
"""Measures how a build's time and memory grow with its kernels. Run `make bench` first."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.dont_write_bytecode = True
import gpu_peer  # noqa: E402

ARCHITECTURE = "sm_90"
STAGE = Path(__file__).resolve().parent.parent / "build/stage"
FERRY = [str(STAGE / "bin/ferry"), "cc", "--for", ARCHITECTURE]
KERNEL = """
void kernel_{0}(int n, double *a, const double *b) {{
#pragma omp target teams distribute parallel for
  for (int i = 0; i < n; i++)
    a[i] = {0} * b[i] + 1;
}}
"""


def build(command: list[str], count: int) -> tuple[float, int]:
    """Gives the seconds, and the most bytes that any one of its processes held."""
    with tempfile.TemporaryDirectory() as folder:
        source = "".join(map(KERNEL.format, range(count))) + "int main(void) {}\n"
        Path(folder, "kernels.c").write_text(source)
        start = time.perf_counter()
        with subprocess.Popen([*command, "-O3", "kernels.c"], cwd=folder) as process:
            _, status, usage = os.wait4(process.pid, 0)
        if status != 0:
            sys.exit(f"{command[0]} failed")
        return time.perf_counter() - start, usage.ru_maxrss * 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("counts", nargs="*", type=int, default=[64, 256, 1024])
    parser.add_argument("--peer-up-to", type=int, default=256, help="LLVM's time grows fast")
    options = parser.parse_args()
    compilers = {
        "Ferry": FERRY,
        "untuned": [*FERRY, "--no-tuning"],
        "LLVM 22": gpu_peer.compiler(ARCHITECTURE),
    }
    for count in options.counts:
        for name, command in compilers.items():
            if name != "LLVM 22" or count <= options.peer_up_to:
                seconds, peak = build(command, count)
                print(f"{count:>5} kernels  {name:<8}{seconds:>7.1f} s{peak / 1e6:>7.0f} MB")


if __name__ == "__main__":
    main()
