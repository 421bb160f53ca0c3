"""Turns the measurements into the tables and the chart of docs/performance.md."""

import json
import re
from pathlib import Path
from typing import NamedTuple

Times = dict[str, dict[str, float]]
PEERS = {"cuda": "CUDA", "llvm": "LLVM", "c": "C", "mapped": "the plain program"}
GPU_COLUMNS = {"cuda": "CUDA", "llvm": "LLVM 22", "ferry": "Ferry"}


class Case(NamedTuple):
    name: str
    title: str
    # The goal is to take at most `most` times as long as `peer`.
    peer: str
    most: float


GPU_CASES = [
    Case("empty", "Empty `target` region", "cuda", 1.1),
    Case("scalar", "One scalar, `tofrom`", "cuda", 1),
    Case("absent", "Eight 1 KiB arrays, `tofrom`", "llvm", 1 / 10),
    Case("present", "Eight 1 KiB arrays, present", "cuda", 1.2),
    Case("rows", "2,000 rows, each attached", "llvm", 1 / 8),
    Case("chain", "100 `nowait` regions in a chain", "cuda", 1.25),
    Case("steps", "500 calls of a function with one region", "cuda", 1.1),
    Case("pipes", "Four `nowait` chains of copies and kernels", "cuda", 1.15),
    Case("upload", "256 MiB to the device", "llvm", 1 / 4),
    Case("download", "256 MiB from the device", "llvm", 1 / 3),
    Case("triad", "Triad, 32 Mi doubles", "cuda", 1.05),
    Case("dot", "Dot product, 32 Mi", "cuda", 1.15),
    Case("short_dot", "Dot product, 64 Ki", "cuda", 1.3),
    Case("row_sums", "Sums of 32,768 rows of 1,024", "cuda", 1.5),
]
SHAPES = [
    Case("scale", "A load and a store for 32 Mi cells, with `num_threads(256)`", "cuda", 0.8),
    Case("plane", "`collapse(2)`, 4,000 by 4,100, three loads and a store", "cuda", 0.8),
    Case("stencil", "`collapse(3)`, a 7-point stencil on 300³", "cuda", 0.95),
    Case("centre", "A team for each of 4,000 rows: a reduction, then a loop", "cuda", 1.15),
    Case("tiles", "A product of order 2,048 in team-shared tiles", "cuda", 1.05),
    Case("nested", "`parallel for simd reduction` inside a combined loop", "cuda", 1.1),
    Case("bins", "`reduction(+: bins[:256])` over 32 Mi integers", "cuda", 2),
    Case("halo", "A halo of 4,000 cells, with an `if` clause", "cuda", 1.1),
]
UNIFIED_CASES = [
    Case("early_triad", "Triad, on arrays from before the first construct", "mapped", 1 / 0.9),
    Case("late_triad", "Triad, on later arrays", "mapped", 1 / 0.9),
    Case("early_pairs", "A million small `malloc` and `free` in turn, before it", "mapped", 3),
    Case("late_pairs", "The same, later", "mapped", 3),
    Case("heaps", "A million small `malloc`, and then as many `free`", "mapped", 3),
]
HOST_CASES = [case._replace(peer="llvm", most=1 / 3) for case in GPU_CASES[:5]]
HOST_CASES.append(Case("start", "Start, one region, and exit", "llvm", 1 / 4))
IN_FORTRAN = [case for case in GPU_CASES if case.name in ("chain", "steps", "triad", "dot")]
FORTRAN_CASES = [case._replace(peer="c", most=1.1) for case in IN_FORTRAN + SHAPES]
KINDS_OF_ARRAY = {
    "explicit": "Explicit shape",
    "assumed": "Assumed shape",
    "allocatable": "Allocatable",
    "pointer": "Pointer",
}
WATCHED_CASES = {
    "stream_kernels": "STREAM: 100 rounds of its five kernels",
    "stream": "The same, with the mapping and copies of its three arrays",
    "empty": "Empty `target` region",
    "absent": "Eight 1 KiB arrays, `tofrom`",
    "upload": "256 MiB to the device",
}


def number(value: float | None) -> str:
    if value is None:
        return ""
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def row(cells: list[str]) -> str:
    return f"| {' | '.join(cells)} |"


def goal(ratio: float, most: float) -> str:
    return f"{most:.3g}, {'met' if ratio <= most else '**missed**'}"


def verdict(case: Case, own: float, times: Times) -> list[str]:
    ratio = own / times[case.peer][case.name]
    return [f"{ratio:.2f} of {PEERS[case.peer]}", goal(ratio, case.most)]


def table(cases: list[Case], columns: dict[str, str], times: Times) -> list[str]:
    lines = [row(["Case", *columns.values(), "Ferry's time", "Goal"])]
    lines.append(row(["---", *["---:"] * len(columns), "---", "---"]))
    for case in cases:
        cells = [number(times[column].get(case.name)) for column in columns]
        lines.append(row([case.title, *cells, *verdict(case, times["ferry"][case.name], times)]))
    return lines


def gpu_section(times: Times) -> list[str]:
    lines = table(GPU_CASES, GPU_COLUMNS, times)
    few, many = times["ferry"]["rows"] / 2000, times["ferry"]["many_rows"] / 200000
    growth = f"On Ferry a row takes {number(few)} among 2,000 and {number(many)} among 200,000."
    return [*lines, "", growth]


def fortran_section(times: Times) -> list[str]:
    own = times["fortran"]
    columns = {"c": "C", "ferry": "Fortran"}
    lines = table(FORTRAN_CASES, columns, {"c": times["ferry"], "ferry": own})
    lines += ["", row(["A 7-point stencil on", "32³", "256³", "Over explicit shape", "Goal"])]
    lines.append(row(["---", "---:", "---:", "---", "---"]))
    for kind, title in KINDS_OF_ARRAY.items():
        cells = [own[f"{kind}_{side}"] for side in (32, 256)]
        ratios = [cell / own[f"explicit_{side}"] for cell, side in zip(cells, (32, 256))]
        judged = [" and ".join(f"{it:.2f}" for it in ratios), goal(max(ratios), 1.1)]
        judged = ["", ""] if kind == "explicit" else judged
        lines.append(row([title, *map(number, cells), *judged]))
    return lines


def watched_section(times: Times) -> list[str]:
    lines = [row(["Case", "`--profile`", "`--check`"]), row(["---", "---:", "---:"])]
    for name, title in WATCHED_CASES.items():
        ratios = [times[column][name] / times["unwatched"][name] for column in ("profile", "check")]
        lines.append(row([title, *(f"{ratio:.2f}" for ratio in ratios)]))
    return lines


def chart(times: Times) -> str:
    """Each case's speed as a share of plain CUDA's, so that longer is better."""
    cases = [it for it in GPU_CASES if it.name in times["cuda"] and it.name in times["llvm"]]
    speeds = {
        (case, column): times["cuda"][case.name] / times[column][case.name]
        for case in cases
        for column in ("ferry", "llvm")
    }
    left, height, scale = 290, 50 + 40 * len(cases), 360 / max(1, *speeds.values())
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 760 {height}" '
        'font-family="sans-serif" font-size="13"><rect width="100%" height="100%" fill="white"/>',
        f'<path d="M{left + scale:.0f} 26V{height - 8}" stroke="#888" stroke-dasharray="4"/>',
        f'<text x="{left + scale:.0f}" y="18" text-anchor="middle">Speed of plain CUDA</text>',
    ]
    for index, case in enumerate(cases):
        top, title = 36 + 40 * index, case.title.replace("`", "")
        parts.append(f'<text x="{left - 10}" y="{top + 20}" text-anchor="end">{title}</text>')
        bars = [("ferry", "Ferry", "#1f6fb2", top), ("llvm", "LLVM 22", "#b8b8b8", top + 16)]
        for column, label, colour, y in bars:
            speed = speeds[case, column]
            parts.append(
                f'<rect x="{left}" y="{y}" width="{speed * scale:.0f}" height="14" '
                f'fill="{colour}"/><text x="{left + speed * scale + 6:.0f}" y="{y + 12}" '
                f'stroke="white" stroke-width="4" paint-order="stroke">{speed:.2f} {label}</text>'
            )
    return "\n".join([*parts, "</svg>\n"])


def replace_section(text: str, name: str, lines: list[str]) -> str:
    before, _, after = re.split(f"<!-- /?{name} -->", text)
    return "\n".join([f"{before}<!-- {name} -->", *lines, f"<!-- /{name} -->{after}"])


def write(results: Path, docs: Path) -> None:
    """Replaces the section of each measurement that there is, and leaves the rest of the page."""
    page = docs / "performance.md"
    text = page.read_text()
    for name in ("gpu", "host"):
        if not (results / f"{name}.json").exists():
            continue
        measured = json.loads((results / f"{name}.json").read_text())
        times = measured["times"]
        if name == "gpu":
            lines = gpu_section(times)
            text = replace_section(text, "watched", watched_section(times))
            text = replace_section(text, "fortran", fortran_section(times))
            shapes = table(SHAPES, {"cuda": "CUDA", "ferry": "Ferry"}, times)
            text = replace_section(text, "shapes", shapes)
            sides = {"mapped": times["mapped"], "ferry": times["unified"]}
            unified = table(UNIFIED_CASES, {"mapped": "Plain", "ferry": "Unified"}, sides)
            text = replace_section(text, "unified", unified)
            (docs / "performance.svg").write_text(chart(times))
        else:
            lines = table(HOST_CASES, {"llvm": "LLVM 22", "ferry": "Ferry"}, times)
        text = replace_section(text, name, [f"Microseconds, on {measured['machine']}.", "", *lines])
    page.write_text(text)
