"""Prints a C program of random, valid constructs: constructs.py SEED COUNT

Each construct is written twice, with its directives and without, and the two must agree. The
program takes the numbers of the constructs to run, and by default runs all.
"""

import random
import sys

from directives import Directives
from loops import Nest, random_nest
from variables import PRELUDE, Variable, random_variables, reduction_by_team


class Construct(Directives):
    def __init__(self, rng: random.Random) -> None:
        super().__init__(rng)
        self.nest = random_nest(rng)
        self.variables = random_variables(rng, self.nest, "loop" not in self.words, self.is_plain)
        self.is_generic = self.may_have_sequential_part()
        self.is_generic &= rng.random() < 0.5
        self.inner = self.inner_loop() if self.is_plain and rng.random() < 0.4 else []
        self.add_sizes()
        for variable in self.variables:
            self.add_sharing(variable)
        self.by_team = self.add_reduction_by_team()
        self.add("target", "map(runs[0 : MOST], values[0 : MOST], owners[0 : MOST])")
        if self.nest.depth > 1:
            self.directives[-1].clauses.append(f"collapse({self.nest.depth})")

    def add_reduction_by_team(self) -> Variable | None:
        """A reduction that has one operator within each team, and another across them."""
        if self.directives[-1].words != ["distribute", "parallel", "for"]:
            return None
        variable, across = reduction_by_team(self.rng)
        self.add("target", f"map({variable.name})")
        self.add("teams", across)
        self.add("for", variable.clause)
        return variable

    def inner_loop(self) -> list[str]:
        directive = self.inner_directive()
        return [
            "long row = k, seen = -1;",
            str(directive),
            f"for (int j = 0; j <= k % {self.rng.choice([3, 40, 70])}; j++)",
            "  row += j * k, seen = j + k;",
            "values[k] += row + 1000 * seen;",
        ]

    def body(self, has_directives: bool) -> list[str]:
        lines = [f"long k = {self.nest.index};", "#pragma omp atomic", "runs[k]++;"]
        lines += [line for variable in self.variables for line in variable.uses] + self.inner
        if self.by_team and has_directives:
            lines += ["owners[k] = omp_get_team_num();", *self.by_team.uses]
        return lines

    def function(self, name: str, has_directives: bool) -> list[str]:
        variables = self.variables + ([self.by_team] if self.by_team else [])
        lines = [*self.nest.declarations, *(variable.declaration for variable in variables)]
        loop = [*self.nest.headers, "{", *self.body(has_directives), "}"]
        directives = [str(directive) for directive in self.directives]
        if self.is_generic:
            sequential = "if (one == 2) runs[0] = -1;"
            lines += [directives[0], "{", sequential, *directives[1:], *loop, "}"]
        else:
            lines += directives + loop
        if self.by_team and not has_directives:
            lines += self.by_team.prediction
        results = [value for variable in variables for value in variable.results]
        lines += [f"results[{index}] = {value};" for index, value in enumerate(results)]
        kept = [line for line in lines if has_directives or not line.startswith("#pragma")]
        return [f"static void {name}(int *runs, long *values, double *results) {{", *kept, "}"]


MAIN = """
int main(int argc, char **argv) {
  int failures = 0;
  for (int index = 0; index < (argc > 1 ? argc - 1 : COUNT); index++) {
    int number = argc > 1 ? atoi(argv[index + 1]) : index;
    static struct { int runs[MOST]; long values[MOST]; double results[64]; } got[2];
    memset(got, 0, sizeof got);
    memset(owners, -1, sizeof owners);
    for (int side = 0; side < 2; side++)
      constructs[number][side](got[side].runs, got[side].values, got[side].results);
    int wrong = 0;
    for (int k = 0; k < MOST && !wrong; k++)
      wrong = DIFFERS(runs) || DIFFERS(values) || (k < 64 && DIFFERS(results));
    failures += wrong;
  }
  printf("%d constructs are wrong\\n", failures);
  return failures != 0;
}"""

DIFFERS = """
#define DIFFERS(array) (got[0].array[k] != got[1].array[k] && \\
  printf("construct %d: " #array "[%d] is %g, and should be %g\\n", number, k, \\
         (double)got[0].array[k], (double)got[1].array[k]))"""


def main() -> None:
    seed, count = map(int, sys.argv[1:])
    print(PRELUDE, f"enum {{ COUNT = {count}, MOST = {Nest.MOST} }};", sep="\n")
    print("static int owners[MOST];", DIFFERS)
    for number in range(count):
        construct = Construct(random.Random(f"{seed} {number}"))
        print(*construct.function(f"offloaded_{number}", True), sep="\n")
        print(*construct.function(f"serial_{number}", False), sep="\n")
    pairs = ", ".join(f"{{offloaded_{number}, serial_{number}}}" for number in range(count))
    print(f"static void (*const constructs[][2])(int *, long *, double *) = {{{pairs}}};", MAIN)


if __name__ == "__main__":
    main()
