"""Random directives for one loop, with their clauses. Fortran has `do` where these say `for`."""

import random
from dataclasses import dataclass, field

from variables import Variable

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


class Directives:
    def __init__(self, rng: random.Random) -> None:
        self.rng = rng
        self.directives = [Directive(text.split()) for text in rng.choice(SHAPES)]
        self.words = {word for directive in self.directives for word in directive.words}
        self.is_plain = not self.words & {"simd", "loop"}

    def may_have_sequential_part(self) -> bool:
        """A statement beside the inner directive makes a Generic kernel."""
        return len(self.directives) > 1 and "teams" not in self.directives[1].words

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
        self.add("parallel", f"if (parallel : {self.number([0, 1])} > 0)", 0.15)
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

    def inner_directive(self) -> Directive:
        forms = ["parallel for", "parallel for", "parallel for simd", "simd"]
        directive = Directive(self.rng.choice(forms).split(), ["reduction(+ : row)"])
        if "for" in directive.words:
            directive.clauses.append(f"num_threads({self.number([1, 3, 32, 40])})")
            directive.clauses.append(f"schedule({self.rng.choice(SCHEDULES).format(2)})")
        directive.clauses.append("lastprivate(seen)")
        return directive
