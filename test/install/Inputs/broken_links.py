"""Prints each link among the given pages that leads to no file or heading."""

import re
import sys
from pathlib import Path


def anchors(page: Path) -> set[str]:
    titles = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}


count = 0
for page in map(Path, sys.argv[1:]):
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", page.read_text()):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        count += 1
        if not target.exists() or anchor and anchor not in anchors(target):
            print(f"broken: {page}: {link}")
print(count, "links")
