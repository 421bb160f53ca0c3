#!/usr/bin/env python3
"""Runs the lit tests on each device that this machine has, or packs them for another machine."""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
LLVM = Path(os.environ.get("FERRY_LLVM_BIN", "/usr/lib/llvm-22/bin")).parent
sys.path[:0] = [str(HERE.parent / "carried"), str(LLVM / "utils/lit")]
sys.dont_write_bytecode = True

import lit  # noqa: E402
import harness  # noqa: E402
from harness import BUILD, CARRIED, ROOT, STAGE  # noqa: E402

# It shows that the library and the device are the intended ones, so every run includes it.
WITNESS = "runtime/runs_on_this_build.c"
MANIFEST = CARRIED / "manifest.json"
LIT_HOME = Path(lit.__file__).parent
# This kind needs no card: it compiles and links for these, and runs nothing.
CODE_OBJECTS, AMD_ARCHITECTURES = "amdgpu-link", "gfx906,gfx90a,gfx942,gfx1100"


def run_lit(kind: str, parameters: dict[str, str], options: Any) -> list[dict[str, Any]]:
    report = BUILD / "test" / f"{kind}.json"
    report.parent.mkdir(parents=True, exist_ok=True)
    report.unlink(missing_ok=True)
    command = [sys.executable, "-Bc", "import lit.main; lit.main.main()", str(HERE), "--verbose"]
    command += ["--succinct", "--no-progress-bar", "--output", str(report), f"-j{options.jobs}"]
    command += [f"-D{name}={value}" for name, value in {"kind": kind, **parameters}.items()]
    command += ["--filter", "|".join([WITNESS, *options.patterns] if options.patterns else ["."])]
    subprocess.run(command, env={**os.environ, "PYTHONPATH": str(LIT_HOME.parent)}, check=False)
    tests: list[dict[str, Any]] = json.loads(report.read_text())["tests"]
    return [test for test in tests if test["code"] != "EXCLUDED"]


def name_of(test: dict[str, Any]) -> str:
    return str(test["name"]).partition(" :: ")[2]


def summarise(results: dict[str, list[dict[str, Any]]], patterns: list[str]) -> bool:
    """Prints what failed, and what ran on no device. Says whether something ran, and all passed."""
    total: Counter[str] = Counter()
    reasons: dict[str, str] = {}
    ran: set[str] = set()
    for kind, tests in results.items():
        counts: Counter[str] = Counter()
        for test in sorted(tests, key=name_of):
            name, code = name_of(test), test["code"]
            if code not in ("PASS", "UNSUPPORTED") or (name == WITNESS and code != "PASS"):
                print(f"{kind}: {code} {name}")
                counts["failed"] += 1
                ran.add(name)
            elif name == WITNESS and not re.search("|".join(patterns), name):
                continue
            elif code == "PASS":
                counts["passed"] += 1
                ran.add(name)
            else:
                reasons[name] = test["output"].strip()
        print(f"{kind}: ran {counts.total()}, of which {counts['failed']} failed")
        total += counts
    skipped = sorted(reasons.keys() - ran)
    for name in skipped:
        print(f"skipped on every device: {name}: {reasons[name]}")
    if not ran and not skipped:
        print("no test matches")
    print(f"{total['passed']} passed, {total['failed']} failed, {len(skipped)} skipped")
    return total["passed"] > 0 and total["failed"] == 0


def machine() -> tuple[dict[str, dict[str, str]], dict[str, str]]:
    """The first device of each kind that is here, and the reason for each kind that is not."""
    libraries = [str(CARRIED), *filter(None, [os.environ.get("LD_LIBRARY_PATH")])]
    environment = {**os.environ, "LD_LIBRARY_PATH": os.pathsep.join(libraries)}
    command = [str(STAGE / "bin/ferry"), "devices", "--json"]
    listed = json.loads(subprocess.check_output(command, env=environment))
    devices: dict[str, dict[str, str]] = {}
    for device in listed["devices"]:
        devices.setdefault(device["target" if device["kind"] == "sim" else "kind"], device)
    return devices, {missing["kind"]: missing["reason"] for missing in listed["unavailable"]}


def parameters_for(device: str, target: str, phases: str) -> dict[str, str]:
    features = ",".join(harness.features(device))
    return {"device": device, "target": target, "phases": phases, "features": features}


def run_here(options: Any) -> bool:
    devices, missing = machine()
    if MANIFEST.exists():
        plans = {"cuda": {**json.loads(MANIFEST.read_text()), "phases": "run"}}
        # A bitcode image is compiled where it runs.
        absent = {"llc"} - harness.features("cuda")
        plans["cuda"]["features"] = ",".join(set(plans["cuda"]["features"].split(",")) - absent)
    else:
        plans = {
            kind: parameters_for(device["kind"], device["target"], "build,run")
            for kind, device in devices.items()
        }
        plans[CODE_OBJECTS] = parameters_for("amdgpu", AMD_ARCHITECTURES, "build")
    # At their full sizes the tests would take the simulators hours.
    real = [kind for kind in plans if kind in ("host", "cuda", "amdgpu")]
    wanted = options.on.split(",") if options.on else real if harness.IS_LONG else list(plans)
    possible = [kind for kind in wanted if kind in plans and kind not in missing]
    results = {kind: run_lit(kind, plans[kind], options) for kind in possible}

    for kind, reason in missing.items():
        print(f"{kind}: all tests skipped: {reason}")
    return summarise(results, options.patterns) and len(results) == len(wanted)


def shared_libraries(program: Path, names: str) -> list[Path]:
    listing = subprocess.check_output(["ldd", program], text=True)
    return [Path(path) for path in re.findall(rf"\b(?:{names})\.so\S* => (\S+)", listing)]


def pack(options: Any) -> bool:
    shutil.rmtree(BUILD / "test/cuda", ignore_errors=True)
    parameters = parameters_for("cuda", options.pack, "build")
    results = {"compiling for cuda": run_lit("cuda", parameters, options)}
    if not summarise(results, options.patterns):
        return False
    tree = BUILD / "ferry-tests"
    shutil.rmtree(tree, ignore_errors=True)
    for folder in (HERE, BUILD / "test/cuda", STAGE / "bin", STAGE / "lib"):
        shutil.copytree(folder, tree / folder.relative_to(ROOT), symlinks=True)
    carried = tree / CARRIED.name
    shutil.copytree(LIT_HOME, carried / "lit")
    programs = [harness.LLVM_BIN / "FileCheck", harness.LLVM_BIN / "not", harness.SUITE]
    libraries = shared_libraries(programs[0], "libz3|libzstd")
    libomp = [harness.OWN_LIBOMP, LLVM / "lib/libomp.so.5"]
    for file in programs + libraries + [it for it in libomp if it.exists()][:1]:
        shutil.copy(file, carried)
    (carried / MANIFEST.name).write_text(json.dumps(parameters))
    archive = BUILD / f"ferry-tests-{options.pack}.tar.xz"
    subprocess.run(["tar", "-I", "xz -T0 -3", "-cf", archive, "-C", BUILD, tree.name], check=True)
    print(f"On the GPU machine: tar xf {archive.name} && {tree.name}/test/run.py")
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("patterns", nargs="*", help="run only the tests whose paths match")
    parser.add_argument("--on", metavar="KIND[,KIND]", help="use only these kinds of device")
    parser.add_argument("--pack", metavar="ARCH", help="compile for this GPU, and make an archive")
    parser.add_argument("-j", "--jobs", type=int, default=min(8, len(os.sched_getaffinity(0))))
    options = parser.parse_args()
    return 0 if (pack if options.pack else run_here)(options) else 1


if __name__ == "__main__":
    sys.exit(main())
