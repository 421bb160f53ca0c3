"""Prints a C program of random loops over arrays, as the tunings look for: sweeps.py SEED COUNT

They have no atomics or calls, and the arrays may be one and the same. Each is checked against its
serial loop.
"""

import random
import sys

from loops import Nest, random_nest

PRELUDE = """#include <stdio.h>
#include <string.h>
int one = 1;"""

MAIN = """
int main(void) {
  int failures = 0;
  for (int index = 0; index < 2 * COUNT; index++) {
    static unsigned got[2][3][MOST];
    unsigned sums[2];
    for (int side = 0; side < 2; side++) {
      for (int k = 0; k < 3 * MOST; k++)
        got[side][k / MOST][k % MOST] = k * 2654435761u >> 27;
      sums[side] = sweeps[index / 2][side](got[side][0], got[side][index % 2], got[side][2]);
    }
    if (sums[0] != sums[1] || memcmp(got[0], got[1], sizeof got[0]) != 0)
      failures++, printf("sweep %d is wrong\\n", index / 2);
  }
  return failures != 0;
}"""


def value(rng: random.Random, depth: int) -> str:
    if depth == 0:
        return rng.choice(["out[k]", "in[k]", "table[k / 2]", "table[in[k] % 9]", "k", "t"])
    left, right = value(rng, depth - 1), value(rng, 0)
    forms = ["({0} + {1})", "({0} * 3 ^ {1})", "({1} ? {0} / {1} : 1)", "({1} & 1 ? {0} : 5)"]
    return rng.choice(forms).format(left, right)


def statement(rng: random.Random, depth: int, targets: list[str]) -> str:
    if depth == 0 or rng.random() < 0.5:
        return f"{rng.choice(targets)} {value(rng, rng.choice([0, 0, 1, 2]))};"
    then, otherwise = (statement(rng, depth - 1, targets) for _ in range(2))
    return f"if ({value(rng, 0)} % 3) {{ {then} }}" + rng.choice(["", f" else {{ {otherwise} }}"])


def function(rng: random.Random) -> list[str]:
    nest = random_nest(rng)
    # The pass leaves alone a loop that it knows to be short.
    bounds = [it.replace("_first = ", "_first = one * ") for it in nest.declarations]
    reduces = rng.random() < 0.4
    targets = ["out[k] =", "out[k] +=", "t +="] + ["sum +="] * reduces
    body = [statement(rng, 2, targets) for _ in range(rng.choice([1, 2, 3]))]
    maps = "map(out[0 : MOST], in[0 : MOST], table[0 : MOST], sum, last)"
    teams = f"num_teams({rng.choice([1, 2, 3])}) thread_limit({rng.choice([1, 2, 5, 32, 64])})"
    clauses = f"collapse({nest.depth})" + " reduction(+ : sum)" * reduces
    clauses += rng.choice(["", "", " lastprivate(last)"])
    clauses += rng.choice(["", "", " num_threads(3 * one)", " if (parallel : one)"])
    directives = rng.choice([
        [f"target teams distribute parallel for {maps} {teams} {clauses}"],
        [f"target teams distribute parallel for simd {maps} {teams} {clauses}"],
        [f"target parallel for {maps} thread_limit(8) {clauses}"],
        [f"target teams num_teams(1) thread_limit(32) {maps}", f"parallel for {clauses}"],
    ])
    keeps_last = "last = t;" if "lastprivate" in clauses else ""
    return [
        *bounds,
        "unsigned sum = 0, last = 0;",
        *(f"#pragma omp {it}" for it in directives),
        *nest.headers,
        f"{{ unsigned k = {nest.index}, t = 1; {' '.join(body)} out[k] ^= t; {keeps_last} }}",
        f"return sum + {'last' if nest.count else '0'};",
    ]


def main() -> None:
    seed, count = map(int, sys.argv[1:])
    print(PRELUDE, f"enum {{ COUNT = {count}, MOST = {Nest.MOST} }};", sep="\n")
    parameters = "(unsigned *out, unsigned *in, unsigned *table)"
    for number in range(count):
        lines = function(random.Random(f"{seed} {number}"))
        serial = [line for line in lines if not line.startswith("#pragma")]
        print(f"static unsigned offloaded_{number}{parameters} {{", *lines, "}", sep="\n")
        print(f"static unsigned serial_{number}{parameters} {{", *serial, "}", sep="\n")
    pairs = ", ".join(f"{{offloaded_{number}, serial_{number}}}" for number in range(count))
    print(f"static unsigned (*const sweeps[][2]){parameters} = {{{pairs}}};", MAIN)


if __name__ == "__main__":
    main()
