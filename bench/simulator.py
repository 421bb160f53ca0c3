#!/usr/bin/env python3
"""Measures the simulator's speed, start and memory, beside the host device. Run `make` first."""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
FERRY = ROOT / "build/stage/bin/ferry"
SOURCE = ROOT / "bench/simulator.c"
CORES = 2
RUNS = 5


@dataclass
class Run:
    seconds: float
    peak_bytes: int
    # The page faults of the processes that it started. Any process has some.
    faults_of_children: int


def run(program: Path, kernel: str, cache: Path, check: str = "off") -> Run:
    environment = {**os.environ, "XDG_CACHE_HOME": str(cache), "OMP_TARGET_OFFLOAD": "mandatory"}
    environment["FERRY_CHECK"] = check
    with subprocess.Popen([program, kernel], env=environment, stdout=subprocess.PIPE) as process:
        assert process.stdout is not None
        output = process.stdout.read()
        # Until it is reaped, a process that has ended still has its counters.
        os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
        counters = Path(f"/proc/{process.pid}/stat").read_text().rpartition(") ")[2].split()
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"{program.name} {kernel} failed")
    return Run(float(output), usage.ru_maxrss * 1024, int(counters[8]))


def median(runs: list[Run]) -> float:
    return statistics.median(one.seconds for one in runs)


def measure(folder: Path) -> None:
    sim, host, cache = folder / "sim", folder / "host", folder / "cache"
    for program in (sim, host):
        subprocess.check_call([FERRY, "cc", "--for", program.name, "-O2", SOURCE, "-o", program])

    first = []
    for _ in range(RUNS):
        shutil.rmtree(cache, ignore_errors=True)
        first.append(run(sim, "start", cache))

    def repeat(program: Path, kernel: str) -> list[Run]:
        return [run(program, kernel, cache) for _ in range(RUNS)]

    def row(name: str, runs: list[Run], remark: str) -> None:
        print(f"{name:<32}{median(runs) * 1000:>9.1f} ms  {remark}")

    def ratio(runs: list[Run], kernel: str) -> str:
        return f"{median(runs) / median(repeat(host, kernel)):.1f} times the host device's"

    def processes(runs: list[Run]) -> str:
        return "ran compilers" if any(one.faults_of_children for one in runs) else "ran no process"

    triad, cached, grid = (repeat(sim, kernel) for kernel in ("triad", "start", "grid"))
    row("Triad, 1 Mi doubles", triad, ratio(triad, "triad"))
    row("First construct, empty cache", first, processes(first))
    row("First construct, cached", cached, f"{processes(cached)}; {ratio(cached, 'start')}")
    peak = max(one.peak_bytes for one in grid)
    row("100,000 teams of 128 threads", grid, f"peak resident memory {peak / 1e6:.0f} MB")
    for name, kernel, plain in (("Triad", "triad", triad), ("The teams", "grid", grid)):
        checked = [run(sim, kernel, cache, "on") for _ in range(RUNS)]
        slowdown = median(checked) / median(plain)
        row(f"{name}, with --check", checked, f"{slowdown:.1f} times as long")


def main() -> None:
    cores = sorted(os.sched_getaffinity(0))[:CORES]
    os.sched_setaffinity(0, cores)
    print(f"Medians of {RUNS} runs on {len(cores)} cores")
    with tempfile.TemporaryDirectory() as folder:
        measure(Path(folder))


if __name__ == "__main__":
    main()
