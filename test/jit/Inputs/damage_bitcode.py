"""Copies a program and damages its bitcode image: `damage_bitcode.py lengths|contents FROM TO`."""

import shutil
import sys
from pathlib import Path

MAGIC = b"BC\xc0\xde\x35\x14\x00\x00"


def main(part: str, source: str, target: str) -> None:
    program = bytearray(Path(source).read_bytes())
    image = program.index(MAGIC)
    # The image's first block has its length here. The module follows it, and is far longer.
    start, count = (image + 8, 4) if part == "lengths" else (image + 200, 400)
    program[start:start + count] = b"\x7f" * count
    Path(target).write_bytes(program)
    shutil.copymode(source, target)


if __name__ == "__main__":
    main(*sys.argv[1:])
