"""Random variables with data-sharing clauses. Their values are exact in any order."""

import random
from dataclasses import dataclass, field

from loops import Nest

PRELUDE = """\
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// It is larger than a word, and aligned to less.
struct bytes { unsigned char at[11]; };
#pragma omp declare reduction(merge : struct bytes : omp_out.at[0] += omp_in.at[0], \\
  omp_out.at[10] ^= omp_in.at[10]) initializer(omp_priv = {{0}})

static int one = 1;"""

INTEGERS = ["signed char", "unsigned short", "int", "unsigned", "long", "unsigned long"]
# For each operator: its types, a first value, and a step from the iteration `k`.
REDUCTIONS = [
    ("+", INTEGERS[1:] + ["float", "double"], "5", "{0} += k % 7"),
    ("*", ["unsigned", "unsigned long"], "3", "{0} *= 2 * k + 1"),
    ("*", ["float", "double"], "3", "{0} *= k % 97 == 5 ? 2 : 1"),
    ("max", INTEGERS + ["float", "double"], "9", "{0} = {0} > k * 37 % 101 ? {0} : k * 37 % 101"),
    ("min", INTEGERS + ["float", "double"], "90", "{0} = {0} < k * 37 % 101 ? {0} : k * 37 % 101"),
    ("&", INTEGERS[1:], "0x7fff", "{0} &= ~(k % 101 == 3 ? 1 << k % 13 : 0)"),
    ("|", INTEGERS, "64", "{0} |= k % 11 == 3 ? 1 << k % 5 : 0"),
    ("^", INTEGERS, "1", "{0} ^= k * 29 % 127"),
    ("&&", ["int", "signed char"], "1", "{0} = {0} && k != 130"),
    ("||", ["int", "long"], "0", "{0} = {0} || k == 32"),
]


@dataclass
class Variable:
    name: str
    declaration: str
    clause: str
    uses: list[str]
    results: list[str] = field(default_factory=list)
    # What the serial version does after the loop, in place of `uses`.
    prediction: list[str] = field(default_factory=list)

    @property
    def is_result(self) -> bool:
        return bool(self.results)


def reduction(rng: random.Random, name: str) -> Variable:
    operator, kinds, first, step = rng.choice(REDUCTIONS)
    kind, clause, form = rng.choice(kinds), f"reduction({operator} : {name})", rng.random()
    if form < 0.65:
        uses = [step.format(name) + ";"]
        return Variable(name, f"{kind} {name} = {first};", clause, uses, [name])
    if form < 0.8:
        declaration = f"{kind} {name}[3] = {{{first}, {first}, {first}}};"
        uses = [step.format(f"{name}[k % 3]") + ";"]
        return Variable(name, declaration, clause, uses, [f"{name}[{at}]" for at in range(3)])
    if form < 0.9:
        declaration = f"{rng.choice(['float', 'double'])} _Complex {name} = 2;"
        uses = [f"__real__ {name} += k % 3, __imag__ {name} -= k % 5;"]
        results = [f"__real__ {name}", f"__imag__ {name}"]
        return Variable(name, declaration, f"reduction(+ : {name})", uses, results)
    uses = [f"{name}.at[0] += k % 3, {name}.at[10] ^= k;"]
    declaration, results = f"struct bytes {name} = {{{{1}}}};", [f"{name}.at[0]", f"{name}.at[10]"]
    return Variable(name, declaration, f"reduction(merge : {name})", uses, results)


def reduction_by_team(rng: random.Random) -> tuple[Variable, str]:
    """Each team sums its iterations. Gives the clause that combines the teams' sums too."""
    operator = rng.choice("|^+")
    prediction = [
        "for (int team = 0; team < MOST; team++) {",
        "  unsigned sum = 0;",
        "  for (int k = 0; k < MOST; k++)",
        "    sum += owners[k] == team ? k + 1 : 0;",
        f"  by_team {operator}= sum;",
        "}",
    ]
    uses, clause = ["by_team += k + 1;"], "reduction(+ : by_team)"
    variable = Variable("by_team", "unsigned by_team = 4;", clause, uses, ["by_team"], prediction)
    return variable, f"reduction({operator} : by_team)"


def private(rng: random.Random, name: str, nest: Nest, may_copy_in: bool) -> Variable:
    kind, form = rng.choice(["short", "int", "long", "double"]), rng.random()
    if form < 0.2:
        uses = [f"{name} = k * 3;", f"values[k] += {name};"]
        return Variable(name, f"{kind} {name};", f"private({name})", uses)
    if form < 0.5 and may_copy_in:
        uses = [f"values[k] += {name}[k % 4];"]
        return Variable(name, f"{kind} {name}[4] = {{2, 3, 5, 7}};", f"firstprivate({name})", uses)
    # After a loop of no iterations its value is not specified.
    if form < 0.75:
        uses, results = [f"{name} = k;"], [name if nest.count else "0"]
        return Variable(name, f"{kind} {name} = -1;", f"lastprivate({name})", uses, results)
    uses, results = [f"{name}[0] = k, {name}[1] = -k;"], [f"{name}[1]" if nest.count else "0"]
    return Variable(name, f"{kind} {name}[2] = {{0}};", f"lastprivate({name})", uses, results)


def random_variables(
    rng: random.Random, nest: Nest, has_private: bool, may_copy_in: bool
) -> list[Variable]:
    variables = [reduction(rng, f"r{index}") for index in range(rng.choice([0, 1, 1, 2, 3]))]
    count = rng.choice([0, 1, 2, 3]) if has_private else 0
    return variables + [private(rng, f"p{index}", nest, may_copy_in) for index in range(count)]
