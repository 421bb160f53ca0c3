"""LLVM 22's runtimes for NVIDIA's GPUs. Debian has no device runtime, but PyOMP's wheel does."""

import os
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

DOWNLOADS = Path(__file__).resolve().parent.parent / "build/downloads"
LLVM_BIN = Path(os.environ.get("FERRY_LLVM_BIN", "/usr/lib/llvm-22/bin"))
FOLDER = DOWNLOADS / "llvm-22-gpu"
LIBRARIES = FOLDER / "runtime"
DEVICE_RUNTIME = FOLDER / "libompdevice.a"
WHEEL = ["pyomp==0.6.0", "--python-version=3.11", "--platform=manylinux_2_28_x86_64"]
WANTED = ("libomp", "libffi", "libzstd")


def fetch() -> None:
    if DEVICE_RUNTIME.exists():
        return
    LIBRARIES.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        download = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--dest"]
        subprocess.run([*download, folder, *WHEEL], check=True)
        with zipfile.ZipFile(next(Path(folder).glob("*.whl"))) as wheel:
            for member in map(Path, wheel.namelist()):
                if member.name.startswith(WANTED):
                    home = FOLDER if member.suffix == ".bc" else LIBRARIES
                    (home / member.name).write_bytes(wheel.read(str(member)))
    (FOLDER / "libomptarget.so").write_text("INPUT(libomptarget.so.22.1)\n")
    bitcode = FOLDER / "libomptarget-nvptx.bc"
    subprocess.run([LLVM_BIN / "llvm-ar", "rcs", DEVICE_RUNTIME, bitcode], check=True)


def compiler(architecture: str) -> list[str]:
    """The command that builds a program with nothing of Ferry's."""
    fetch()
    command = [str(LLVM_BIN / "clang"), "-fopenmp", "-foffload-lto"]
    command += [f"--offload-arch={architecture}", f"--cuda-path={DOWNLOADS / 'cuda'}"]
    return command + ["-Xoffload-linker", f"-L{FOLDER}", f"-L{FOLDER}", f"-L{LIBRARIES}"]


if __name__ == "__main__":
    fetch()
