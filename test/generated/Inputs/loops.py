"""Random nests of loops in OpenMP's canonical form."""

import random
from dataclasses import dataclass
from typing import ClassVar

# The least and the greatest value of each.
COUNTERS = {
    "signed char": (-(2**7), 2**7 - 1),
    "short": (-(2**15), 2**15 - 1),
    "int": (-(2**31), 2**31 - 1),
    "unsigned": (0, 2**32 - 1),
    "long": (-(2**63), 2**63 - 1),
    "unsigned long": (0, 2**64 - 1),
}
LENGTHS = {1: [0, 1, 2, 31, 33, 64, 127, 129, 500, 1000], 2: [0, 1, 3, 8, 17, 31], 3: [1, 2, 5, 10]}


@dataclass
class Nest:
    MOST: ClassVar[int] = 1000
    depth: int
    count: int
    declarations: list[str]
    headers: list[str]
    # The iteration's number, from zero.
    index: str


def random_loop(rng: random.Random, name: str, length: int) -> tuple[list[str], str, str]:
    """Its declarations, its header, and the number of its iteration."""
    step = rng.choice([1, 1, 1, 2, 3, -1, -4])
    reach = (length + 1) * abs(step)
    kind = rng.choice([kind for kind, (low, high) in COUNTERS.items() if reach < high // 2])
    low, high = COUNTERS[kind]
    # The values lie at either end of the type, or about zero.
    least = rng.choice([low + 1 + abs(step), high - reach - 1, max(low + 1 + abs(step), -3)])
    first = least if step > 0 else least + reach - abs(step)
    end = first + length * step
    relation = "<" if step > 0 else ">"
    if rng.random() < 0.3:
        relation, end = relation + "=", end - step
    elif abs(step) == 1 and rng.random() < 0.2:
        relation = "!="
    suffix = "UL" if low == 0 else "L"
    constant = rng.choice(["const ", ""])
    declaration = f"{constant}{kind} {name}_first = {first}{suffix}, {name}_end = {end}{suffix};"
    advance = f"{name} += {step}" if step > 0 else f"{name} -= {-step}"
    header = f"for ({kind} {name} = {name}_first; {name} {relation} {name}_end; {advance})"
    distance = f"{name} - {name}_first" if step > 0 else f"{name}_first - {name}"
    return [declaration], header, f"(long)({distance}) / {abs(step)}"


def random_nest(rng: random.Random) -> Nest:
    depth = rng.choice([1, 1, 1, 2, 2, 3])
    nest = Nest(depth, 1, [], [], "0")
    for name in "abc"[:depth]:
        length = rng.choice(LENGTHS[depth])
        declarations, header, index = random_loop(rng, name, length)
        nest.count *= length
        nest.declarations += declarations
        nest.headers.append(header)
        nest.index = f"({nest.index}) * {length} + {index}"
    return nest
