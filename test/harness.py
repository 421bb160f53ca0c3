"""Tells lit how to run one test on one kind of device.

A test's `BUILD:` lines compile and its `RUN:` lines run, so that the two can happen on different
machines. docs/testing.md has the substitutions and features.
"""

import contextlib
import os
import re
import shlex
import shutil
import signal
import subprocess
from pathlib import Path
from typing import Any

import lit.formats
import lit.Test
import lit.TestRunner as runner

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
STAGE = BUILD / "stage"
DOWNLOADS = BUILD / "downloads"
LLVM_BIN = Path(os.environ.get("FERRY_LLVM_BIN", "/usr/lib/llvm-22/bin"))
OWN_LIBOMP = STAGE / "lib/ferry/libomp/libomp.so.5"
SUITE = ROOT / "target/release/ferry-plugin-suite"
# Programs and libraries that travel in a pack.
CARRIED = ROOT / "carried"

# `make test-long` sets it.
IS_LONG = bool(os.environ.get("FERRY_LONG_TESTS"))
SECONDS = {"build": 3600, "run": 3600} if IS_LONG else {"build": 600, "run": 120}


class TwoPhaseTest(lit.formats.FileBasedTest):  # type: ignore[misc]
    def __init__(self, phases: list[str]) -> None:
        self.phases = phases

    def execute(self, test: Any, _: Any) -> Any:
        build = runner.IntegratedTestKeywordParser("BUILD:", runner.ParserKind.COMMAND)
        run = runner.parseIntegratedTestScript(test, additional_parsers=[build])
        if isinstance(run, lit.Test.Result):
            return run
        folder, base = runner.getTempPaths(test)
        substitutions = runner.getDefaultSubstitutions(test, folder, base)
        os.makedirs(folder, exist_ok=True)
        scripts = {"build": build.getValue() or [], "run": run}
        conditions = dict.fromkeys(test.config.available_features, True)
        for phase in self.phases:
            lines = runner.applySubstitutions(scripts[phase], substitutions, conditions)
            failure = run_script(lines, folder, test.config.environment, SECONDS[phase])
            if failure is None and phase == "run" and not IS_LONG:
                failure = run_under_checker(lines, folder, test.config.environment)
            if failure is not None:
                return lit.Test.Result(lit.Test.FAIL, failure)
        return lit.Test.Result(lit.Test.PASS)


def command_of(line: str) -> str:
    return (line.partition(") ")[2] if line.startswith("%dbg") else line).strip()


def run_under_checker(lines: list[str], folder: str, environment: dict[str, str]) -> str | None:
    """A program that a test runs plainly is correct, so the checker must find no error."""
    plain = re.compile(r"export .*|\S*\.tmp\S*( \| .*)?")
    lines = [line for line in lines if plain.fullmatch(command_of(line))]
    return run_script(lines, folder, environment | {"FERRY_CHECK": "on"}, SECONDS["run"])


def run_script(
    lines: list[str], folder: str, environment: dict[str, str], seconds: int
) -> str | None:
    """Gives the output if a line fails."""
    # Each line stands in braces, since `set -e` alone lets the left of an `&&` fail.
    script = "".join(f"{{ {command_of(line) or ':'}\n}} || exit\n" for line in lines)
    with subprocess.Popen(
        ["bash", "-xo", "pipefail", "-c", script],
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
        start_new_session=True,
    ) as shell:
        try:
            output = shell.communicate(timeout=seconds)[0]
        except subprocess.TimeoutExpired:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGKILL)
            return f"{shell.communicate()[0]}\nStopped after {seconds} seconds."
    return None if shell.returncode == 0 else f"{output}\nExit status {shell.returncode}."


def instruction_set(target: str) -> str:
    if target == "host":
        return target
    return "amdgcn" if target.startswith(("gfx", "sim-amdgpu")) else "nvptx"


def may_make_namespaces() -> bool:
    trial = "unshare --net --pid --fork --mount-proc true"
    return subprocess.run(trial, shell=True, capture_output=True).returncode == 0


def features(device: str) -> set[str]:
    found = {device} if device == "host" else {device, "gpu"}
    for version in (19, 22, 23):
        if (DOWNLOADS / f"llvm-{version}/unpacked").exists():
            found.add(f"llvm{version}")
    if (LLVM_BIN / "llc").exists():
        found.add("llc")
    if shutil.which("ptxas") or Path("/usr/local/cuda/bin/ptxas").exists():
        found.add("system-cuda")
    others = {
        "long": IS_LONG,
        "mpich": shutil.which("mpiexec.mpich"),
        "openmpi": shutil.which("mpiexec.openmpi"),
        "dist": (BUILD / "dist").exists(),
        "tsan": (BUILD / "tsan").exists(),
        "llvm22-gpu": (DOWNLOADS / "llvm-22-gpu/libompdevice.a").exists(),
        "pyomp": (DOWNLOADS / "pyomp/unpacked").exists(),
        "slurm": (DOWNLOADS / "slurm/unpacked").exists(),
        "right-to-unshare": may_make_namespaces(),
        "own-libomp": OWN_LIBOMP.exists(),
        "git-checkout": (ROOT / ".git").exists(),
        "rocm": Path("/opt/rocm/include/hip").exists(),
    }
    others |= {name: shutil.which(name) for name in ("autoconf", "ccache", "meson")}
    others |= {done.parent.name: True for done in DOWNLOADS.glob("hip-*/done")}
    return found | {name for name, holds in others.items() if holds}


def cublas() -> Path | None:
    toolkit = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))
    return next(toolkit.glob("lib64/libcublas.so.*"), None)


def other_compilers(device: str, target: str) -> dict[str, str]:
    """Commands that do not go through `ferry cc`."""
    lib, cuda = shlex.quote(str(STAGE / "lib")), shlex.quote(str(DOWNLOADS / "cuda"))
    clang19 = f"{shlex.quote(str(DOWNLOADS / 'llvm-19/clang'))} -fopenmp"
    nvptx = f"clang -O1 --target=nvptx64-nvidia-cuda -march={target} --cuda-path={cuda} -nostdlib"
    amdgcn = "clang -O1 --target=amdgcn-amd-amdhsa -nogpulib -nostdlib -fvisibility=protected"
    bare_images = {
        "host": "clang -O1 -fPIC -shared",
        "cuda": nvptx,
        "amdgpu": f"{amdgcn} -mcode-object-version=5 -mcpu={target.split(',')[0]}",
        "sim": "clang -O1 --target=nvptx64-nvidia-cuda -nogpulib -c -emit-llvm",
        "sim-amdgpu": f"{amdgcn} -mcpu=gfx90a -c -emit-llvm",
        "sim-amdgpu32": f"{amdgcn} -mcpu=gfx1100 -c -emit-llvm",
    }
    offload = {
        "host": f"-fopenmp-targets=x86_64-pc-linux-gnu -nogpulib -Wl,-rpath-link,{lib}",
        "cuda": f"--offload-arch={target} --cuda-path={cuda}",
    }
    peer = shlex.quote(str(DOWNLOADS / "llvm-22-gpu"))
    as_bitcode = "sm_70 -fopenmp-target-jit"
    architecture = as_bitcode if device == "sim" else target
    clang22 = f"clang -fopenmp -foffload-lto --offload-arch={architecture}"
    clang22 += f" -Wno-unknown-cuda-version --cuda-path={cuda} -Xoffload-linker -L{peer} -L{lib}"
    return {
        "%clang22_gpu": clang22,
        "%bare_image": bare_images.get(target) or bare_images[device],
        "%clang23": f"{shlex.quote(str(ROOT / 'test/compilers/Inputs/clang_23.sh'))} {target}",
        "%clang19": f"{clang19} {offload.get(device)} -I{lib}/../include",
    }


def configure(config: Any, parameters: dict[str, str]) -> None:
    device, target = parameters["device"], parameters["target"]
    config.name = parameters["kind"]
    config.suffixes = [".c", ".cpp", ".f90", ".ll", ".test"]
    config.excludes = ["Inputs"]
    config.test_source_root = str(ROOT / "test")
    config.test_exec_root = str(BUILD / "test" / config.name)
    config.test_format = TwoPhaseTest(parameters["phases"].split(","))
    config.available_features = set(parameters["features"].split(","))
    config.available_features |= {target, instruction_set(target)}
    if cublas() or parameters["phases"] == "build":
        config.available_features.add("cublas")

    kept = ["CUDA_HOME", "CUDA_PATH", "CUDA_VISIBLE_DEVICES", "HOME"]
    kept += ["ROCM_PATH", "HIP_DEVICE_LIB_PATH", "HIP_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES"]
    kept += ["HSA_OVERRIDE_GFX_VERSION", "HSA_XNACK"]
    kept += ["FERRY_LLVM_BIN", "FERRY_SIM_SEED", "CARGO_HOME", "RUSTUP_HOME"]
    config.environment.update({name: os.environ[name] for name in kept if name in os.environ})
    libraries = [str(STAGE / "lib"), str(CARRIED), os.environ.get("LD_LIBRARY_PATH", "")]
    config.environment.update(
        PATH=os.pathsep.join([str(CARRIED), str(LLVM_BIN), os.environ["PATH"]]),
        LD_LIBRARY_PATH=os.pathsep.join(filter(None, libraries)),
        XDG_CACHE_HOME=str(BUILD / "test/cache"),
        # No test may pass by falling back to the host.
        OMP_TARGET_OFFLOAD="mandatory",
    )

    def quoted(path: Path) -> str:
        return shlex.quote(str(path))

    ferry = quoted(STAGE / "bin/ferry")
    words = {
        "%cc": f"{ferry} cc --for {target} -Wall -Werror",
        "%cxx": f"{ferry} c++ --for {target} -Wall -Werror",
        "%fc": f"{ferry} fc --for {target}",
        "%ferry": ferry,
        "%opt": f"opt -S -load-pass-plugin={quoted(STAGE / 'lib/ferry/libferry-compiler.so')}",
        "%device": device,
        "%for": target,
        "%isa": instruction_set(target),
        "%root": quoted(ROOT),
        "%lib": quoted(STAGE / "lib"),
        "%llvm19": quoted(DOWNLOADS / "llvm-19"),
        "%llvm22": quoted(DOWNLOADS / "llvm-22"),
        "%pyomp": quoted(DOWNLOADS / "pyomp"),
        "%slurm": quoted(DOWNLOADS / "slurm"),
        "%cuda": quoted(DOWNLOADS / "cuda"),
        "%cublas": quoted(cublas() or Path()),
        "%plugin_suite": quoted(Path(shutil.which(SUITE.name, path=CARRIED) or SUITE)),
    }
    config.substitutions.extend((words | other_compilers(device, target)).items())
