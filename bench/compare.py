#!/usr/bin/env python3
"""Times Ferry beside plain CUDA and LLVM's runtime, and writes the figures into the manual.

With no step named, does all three. To use a GPU machine that has nvcc but no clang: `build` here,
copy bench/ and build/bench/ there, `measure` there, copy build/bench/*.json back, and `report`.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Callable

sys.dont_write_bytecode = True
import gpu_peer  # noqa: E402
import report  # noqa: E402

HERE = Path(__file__).resolve().parent
BUILD = HERE.parent / "build"
OUT = BUILD / "bench"
FERRY = BUILD / "stage/bin/ferry"

Times = dict[str, float]


def call(*command: str | Path) -> None:
    subprocess.run(command, check=True, cwd=OUT)


def gpu() -> dict[str, str] | None:
    listing = subprocess.check_output([OUT / "ferry-command", "devices", "--json"])
    return next((it for it in json.loads(listing)["devices"] if it["kind"] == "cuda"), None)


def build(architecture: str | None) -> None:
    OUT.mkdir(exist_ok=True)
    shutil.rmtree(OUT / "ferry", ignore_errors=True)
    shutil.copytree(BUILD / "stage/lib", OUT / "ferry", symlinks=True)
    shutil.copy(FERRY, OUT / "ferry-command")
    shutil.copy(gpu_peer.LLVM_BIN.parent / "lib/libomp.so.5", OUT / "ferry")
    call(FERRY, "cc", "--for", "host", "-O3", HERE / "cases.c", "-o", "cases-host")

    here = gpu()
    architecture = architecture or (here["target"] if here else None)
    if architecture:
        peer = [*gpu_peer.compiler(architecture), f"-I{HERE.parent / 'include'}"]
        for name in ("cases", "shapes"):
            call(FERRY, "cc", "--for", architecture, "-O3", HERE / f"{name}.c", "-o", name)
        for name, choice in {"mapped": "-UUNIFIED", "unified": "-DUNIFIED"}.items():
            call(FERRY, "cc", "--for", architecture, "-O3", choice, HERE / "unified.c", "-o", name)
        call(*peer, "-O3", HERE / "cases.c", "-o", "cases-llvm")
        call(FERRY, "cc", "--for", architecture, "-O3", "-c", HERE / "fortran.c")
        regions = HERE / "fortran.f90"
        call(FERRY, "fc", "--for", architecture, "-O3", regions, "fortran.o", "-o", "fortran")
        call("tar", "czf", "llvm.tar.gz", "-C", gpu_peer.LIBRARIES, ".")


def program(command: str, runtime: Path, **variables: str) -> Callable[[], Times]:
    libraries = filter(None, [str(runtime), os.environ.get("LD_LIBRARY_PATH")])
    environment = os.environ | {"LD_LIBRARY_PATH": os.pathsep.join(libraries)}
    environment |= {"OMP_TARGET_OFFLOAD": "mandatory"} | variables

    def run() -> Times:
        start = time.perf_counter()
        result = subprocess.run(command.split(), cwd=OUT, env=environment, capture_output=True)
        if result.returncode != 0:
            sys.exit(f"{command} failed:\n{result.stderr.decode(errors='replace')}")
        output = result.stdout.decode()
        times = {name: float(value) for name, value in map(str.split, output.splitlines())}
        return times or {"start": 1e6 * (time.perf_counter() - start)}

    return run


def unless_it_fails(run: Callable[[], Times]) -> Callable[[], Times]:
    """LLVM's runtime crashes now and then, which should cost only that sample."""

    def try_once() -> Times:
        try:
            return run()
        except SystemExit as failure:
            print(failure)
            return {}

    return try_once


def take_turns(runs: list[tuple[str, Callable[[], Times]]], rounds: int) -> dict[str, Times]:
    """The programs alternate, so that a slow spell of the machine falls on all of them."""
    samples: dict[str, dict[str, list[float]]] = {}
    for _ in range(rounds):
        for column, run in runs:
            for case, value in run().items():
                samples.setdefault(column, {}).setdefault(case, []).append(value)
    return {
        column: {case: statistics.median(values) for case, values in cases.items()}
        for column, cases in samples.items()
    }


def processor() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    name = next(line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return f"{len(os.sched_getaffinity(0))} cores ({name})"


def save(name: str, machine: str, times: dict[str, Times]) -> None:
    text = json.dumps({"machine": machine, "times": times})
    (OUT / f"{name}.json").write_text(text)
    print(text)


def measure_gpu(device: dict[str, str], rounds: int) -> None:
    ferry, llvm = OUT / "ferry", OUT / "llvm"
    llvm.mkdir(exist_ok=True)
    call("tar", "xf", "llvm.tar.gz", "-C", llvm)
    nvcc = ["nvcc", "-O3", f"-arch={device['target']}"]
    call(*nvcc, HERE / "cases.cu", "-o", "cases-cuda")
    call(*nvcc, HERE / "shapes.cu", "-o", "shapes-cuda")
    groups = "launch rows ahead vectors"
    runs = [
        ("cuda", program("./cases-cuda", ferry)),
        ("ferry", program(f"./cases {groups} many_rows", ferry)),
        ("cuda", program("./shapes-cuda", ferry)),
        ("ferry", program("./shapes", ferry)),
        *(("llvm", unless_it_fails(program(f"./cases-llvm {it}", llvm))) for it in groups.split()),
        ("fortran", program("./fortran", ferry)),
        ("mapped", program("./mapped", ferry)),
        ("unified", program("./unified", ferry, FERRY_PAGEABLE_MEMORY="off")),
    ]
    watched = "./cases stream launch vectors"
    runs += [
        ("unwatched", program(watched, ferry)),
        ("profile", program(watched, ferry, LIBOMPTARGET_PROFILE="trace.json")),
        ("check", program(watched, ferry, FERRY_CHECK="on")),
    ]
    save("gpu", f"{device['name']}, {processor()}", take_turns(runs, rounds))


def measure_host(rounds: int) -> None:
    runtimes = {"ferry": OUT / "ferry", "llvm": BUILD / "downloads/llvm-22/runtime"}
    if not runtimes["llvm"].exists():
        print("The host devices are left out: LLVM 22's runtime is not here.")
        return
    commands = ["./cases-host launch rows"] + ["./cases-host"] * 5
    runs = [(name, program(it, runtimes[name])) for it in commands for name in runtimes]
    save("host", processor(), take_turns(runs, rounds))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", nargs="?", choices=["build", "measure", "report"])
    parser.add_argument("--for", dest="architecture", help="the GPU to build for, if not this one")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    if options.step in (None, "build"):
        build(options.architecture)
    if options.step in (None, "measure"):
        measure_host(options.rounds)
        device = gpu()
        if device:
            measure_gpu(device, options.rounds)
        else:
            print("The GPU is left out: this machine has none.")
    if options.step in (None, "report"):
        report.write(OUT, HERE.parent / "docs")


if __name__ == "__main__":
    main()
