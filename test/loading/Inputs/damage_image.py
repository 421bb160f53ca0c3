"""damage_image.py magic|length|section|names PROGRAM COPY [NUMBER]: damages an ELF image."""

import struct
import sys
from pathlib import Path

SECTION_HEADER_BYTES = 64
STRING_TABLE = 3

how, program, copy, number = [*sys.argv[1:], "0"][:4]
data = bytearray(Path(program).read_bytes())
image = 0
for _ in range(1 + int(number)):
    image = data.index(b"\x7fELF", data.index(b"\x10\xff\x10\xad", image))
table, count = struct.unpack_from("<Q12xH", data, image + 40)
sections = [image + table + index * SECTION_HEADER_BYTES for index in range(1, count)]

if how == "magic":
    data[image] = 0
elif how == "length":
    struct.pack_into("<Q", data, image + 40, len(data))
elif how == "section":
    struct.pack_into("<Q", data, sections[0] + 32, 1 << 40)
else:
    for section in sections:
        kind, start, size = struct.unpack_from("<4xI16xQQ", data, section)
        if kind == STRING_TABLE:
            struct.pack_into(f"{size}s", data, image + start, b"x" * size)

Path(copy).write_bytes(data)
Path(copy).chmod(0o755)
