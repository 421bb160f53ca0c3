"""Prints a C program of random, valid constructs: constructs.py SEED COUNT

Each construct is written twice, with its directives and without, and the two must agree. The
program takes the numbers of the constructs to run, and by default runs all.
"""

import random
import sys
from dataclasses import dataclass, field

from loops import Nest, random_nest
from variables import PRELUDE, Variable, random_variables, reduction_by_team

# Each is the directives from the outside in.
SHAPES = [
    ["target teams distribute parallel for"],
    ["target teams distribute parallel for"],
    ["target teams distribute parallel for simd"],
    ["target teams distribute"],
    ["target teams distribute simd"],
    ["target teams loop"],
    ["target parallel for"],
    ["target parallel for simd"],
    ["target simd"],
    ["target", "teams distribute parallel for"],
    ["target teams", "distribute parallel for"],
    ["target", "teams", "distribute parallel for simd"],
    ["target teams", "distribute"],
    ["target", "parallel for"],
    ["target parallel", "for"],
    ["target", "parallel", "for simd"],
]
SCHEDULES = ["static", "static, {}", "static, {}", "dynamic", "dynamic, {}", "guided", "guided, {}"]
SCHEDULES += ["auto", "runtime", "monotonic : dynamic, {}"]


@dataclass
class Directive:
    words: list[str]
    clauses: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        return " ".join(["#pragma omp", *self.words, *self.clauses])


class Construct:
    def __init__(self, rng: random.Random) -> None:
        self.rng = rng
        self.directives = [Directive(text.split()) for text in rng.choice(SHAPES)]
        self.words = {word for directive in self.directives for word in directive.words}
        self.nest = random_nest(rng)
        self.is_plain = not self.words & {"simd", "loop"}
        self.variables = random_variables(rng, self.nest, "loop" not in self.words, self.is_plain)
        # A statement beside the inner directive makes a Generic kernel.
        self.is_generic = len(self.directives) > 1 and "teams" not in self.directives[1].words
        self.is_generic &= rng.random() < 0.5
        self.inner = self.inner_loop() if self.is_plain and rng.random() < 0.4 else []
        self.add_sizes()
        for variable in self.variables:
            self.add_sharing(variable)
        self.by_team = self.add_reduction_by_team()
        self.add("target", "map(runs[0 : MOST], values[0 : MOST], owners[0 : MOST])")
        if self.nest.depth > 1:
            self.directives[-1].clauses.append(f"collapse({self.nest.depth})")

    def add(self, word: str, clause: str, chance: float = 1) -> None:
        for directive in self.directives:
            if word in directive.words and self.rng.random() < chance:
                directive.clauses.append(clause)

    def number(self, choices: list[int]) -> str:
        """As a constant, or as a value that the compiler does not know."""
        return str(self.rng.choice(choices)) + self.rng.choice(["", " * one"])

    def add_sizes(self) -> None:
        chunk = self.number([1, 2, 3, 7, 32, 100, 5000])
        self.add("teams", f"num_teams({self.number([1, 2, 3, 7, 40])})", 0.7)
        self.add("teams", f"thread_limit({self.number([1, 5, 32, 33, 64, 100, 200])})", 0.6)
        self.add("parallel", f"num_threads({self.number([1, 2, 7, 32, 33, 64, 150])})", 0.5)
        self.add("parallel", f"if (parallel : {self.number([0, 1])})", 0.15)
        self.add("for", f"schedule({self.rng.choice(SCHEDULES).format(chunk)})", 0.7)
        chunk = self.rng.choice(["", ", " + self.number([1, 3, 32, 100, 1000])])
        self.add("distribute", f"dist_schedule(static{chunk})", 0.5)

    def add_sharing(self, variable: Variable) -> None:
        outermost, innermost = self.directives[0], self.directives[-1]
        if variable.is_result:
            outermost.clauses.append(f"map({variable.name})")
        if not variable.clause.startswith("reduction"):
            innermost.clauses.append(variable.clause)
            return
        # A worksharing loop reduces for its parallel region. Each other level needs the clause.
        for directive in self.directives:
            is_lone_parallel = "parallel" in directive.words and directive is not innermost
            if set(directive.words) - {"target", "distribute"} and not is_lone_parallel:
                directive.clauses.append(variable.clause)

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
        forms = ["parallel for", "parallel for", "parallel for simd", "simd"]
        directive = Directive(self.rng.choice(forms).split(), ["reduction(+ : row)"])
        if "for" in directive.words:
            directive.clauses.append(f"num_threads({self.number([1, 3, 32, 40])})")
            directive.clauses.append(f"schedule({self.rng.choice(SCHEDULES).format(2)})")
        directive.clauses.append("lastprivate(seen)")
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
