"""Copies a program, and changes some names in the host's entries, so that no image has them."""

import shutil
import subprocess
import sys
from pathlib import Path

source, copy, *names = sys.argv[1:]
sections = subprocess.check_output(["llvm-readelf", "--sections", "--wide", source], text=True)
row = next(line for line in sections.splitlines() if ".llvm.rodata.offloading" in line)
start, size = (int(field, 16) for field in row.partition("]")[2].split()[3:5])
program = bytearray(Path(source).read_bytes())
for name in names:
    at = program.index(name.encode(), start, start + size)
    program[at] = ord("L")
Path(copy).write_bytes(program)
shutil.copymode(source, copy)
