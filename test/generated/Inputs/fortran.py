"""Prints a Fortran program of random, valid constructs: fortran.py SEED COUNT

As in constructs.py, each is written with its directives and without, and the two must agree. Here
the loop's arrays are also of a random kind.
"""

import random
import sys

from directives import Directive, Directives
from loops import LENGTHS, Nest
from variables import Variable

NUMBERS = ["integer", "integer(8)", "real", "real(8)"]
# For each operator: its types, a first value, and a step from the iteration `k`.
REDUCTIONS = [
    ("+", NUMBERS + ["integer(2)", "complex", "complex(8)"], "5", "{0} = {0} + mod(k, 7)"),
    ("*", ["integer(8)", "real", "real(8)"], "3", "{0} = {0} * merge(2, 1, mod(k, 97) == 5)"),
    ("max", NUMBERS, "9", "if ({0} < mod(k * 37, 101)) {0} = mod(k * 37, 101)"),
    ("min", NUMBERS, "90", "if ({0} > mod(k * 37, 101)) {0} = mod(k * 37, 101)"),
    ("ior", ["integer"], "64", "{0} = ior({0}, merge(2**mod(k, 5), 0, mod(k, 11) == 3))"),
    ("ieor", ["integer"], "1", "{0} = ieor({0}, mod(k * 29, 127))"),
]
# How the loop's array is declared, and what is passed for it.
ARRAYS = [
    ("integer(8) :: values(0:most - 1)", "whole"),
    ("integer(8) :: values(0:)", "whole"),
    ("integer(8) :: values(0:)", "wide(2, :)"),
    ("integer(8) :: values(0:)", "whole(most - 1:0:-1)"),
    ("integer(8), optional :: values(0:)", "whole"),
    ("integer(8), allocatable :: values(:)", "whole"),
    ("integer(8), pointer :: values(:)", "row"),
]


def random_nest(rng: random.Random) -> Nest:
    depth = rng.choice([1, 1, 1, 2, 2, 3])
    nest = Nest(depth, 1, [], [], "0")
    for name in "abc"[:depth]:
        length, step = rng.choice(LENGTHS[depth]), rng.choice([1, 1, 1, 2, 3, -1, -4])
        kind, first = rng.choice([(4, 1), (4, -3), (4, 2**31 - 5000), (8, 1), (8, -(2**40))])
        last, unknown = first + (length - 1) * step, rng.choice(["", " * one"])
        nest.declarations.append(f"integer({kind}) :: {name}")
        nest.headers.append(f"do {name} = {first}_{kind}{unknown}, {last}_{kind}, {step}{unknown}")
        nest.index = f"({nest.index}) * {length} + int(({name} - ({first}_{kind})) / ({step}))"
        nest.count *= length
    return nest


def reduction(rng: random.Random, name: str) -> Variable:
    operator, kinds, first, step = rng.choice(REDUCTIONS)
    kind, clause, start = rng.choice(kinds), f"reduction({operator} : {name})", f"{name} = {first}"
    shape = rng.choice(["", "", "", "", "(0:2)", "(0:39)", "(0:2 * one)"])
    uses = [step.format(f"{name}(mod(k, 3))" if shape else name)]
    results = [f"{name}({at})" for at in range(3)] if shape else [name]
    return Variable(name, f"{kind} :: {name}{shape}; {start}", clause, uses, results)


def private(rng: random.Random, name: str, nest: Nest, forms: list[str]) -> Variable:
    kind, form = rng.choice(NUMBERS), rng.choice(forms)
    if form == "private":
        shape = rng.choice(["", "(2)"])
        uses = [f"{name} = k * 3", f"values(k) = values(k) + int({name}{shape})"]
        return Variable(name, f"{kind} :: {name}{shape}; {name} = 0", f"private({name})", uses)
    if form == "firstprivate":
        uses = [f"values(k) = values(k) + int({name}(mod(k, 4)))"]
        declaration = f"{kind} :: {name}(0:3); {name} = [2, 3, 5, 7]"
        return Variable(name, declaration, f"firstprivate({name})", uses)
    # After a loop of no iterations its value is not specified.
    shape = rng.choice(["", "(2)"])
    declaration, results = f"{kind} :: {name}{shape}; {name} = -1", [name + shape]
    clause = f"lastprivate({name})"
    return Variable(name, declaration, clause, [f"{name} = k"], results if nest.count else ["0"])


def spelt(directive: Directive) -> str:
    words = " ".join("do" if word == "for" else word for word in directive.words)
    return " &\n!$omp& ".join([f"!$omp {words}", *directive.clauses])


class Construct(Directives):
    def __init__(self, rng: random.Random) -> None:
        super().__init__(rng)
        self.nest, (self.array, self.argument) = random_nest(rng), rng.choice(ARRAYS)
        self.variables = [reduction(rng, f"r{it}") for it in range(rng.choice([0, 1, 1, 2, 3]))]
        count = 0 if "loop" in self.words else rng.choice([0, 1, 2, 3])
        # flang has no `lastprivate` on `distribute`, nor beside a `map` of the same variable.
        may_copy_out = "distribute" not in self.words and len(self.directives) > 1
        forms = ["private"] + ["firstprivate"] * self.is_plain + ["lastprivate"] * may_copy_out
        self.variables += [private(rng, f"p{it}", self.nest, forms) for it in range(count)]
        self.is_generic = self.may_have_sequential_part() and rng.random() < 0.5
        self.inner = self.inner_loop() if self.is_plain and rng.random() < 0.4 else []
        self.add_sizes()
        for variable in self.variables:
            self.add_sharing(variable)
        self.add("target", "map(values)", 0.5)
        self.directives[-1].clauses += ["private(k, row, seen)", f"collapse({self.nest.depth})"]

    def inner_loop(self) -> list[str]:
        directive = self.inner_directive()
        return [
            "row = k; seen = -1",
            spelt(directive),
            f"do j = 0, mod(k, {self.rng.choice([3, 40, 70])})",
            "row = row + j * k; seen = j + k",
            "end do",
            "values(k) = values(k) + row + 1000 * seen",
        ]

    def subroutine(self, name: str, has_directives: bool) -> list[str]:
        declarations = [variable.declaration.split("; ") for variable in self.variables]
        lines = [f"subroutine {name}(values, results)", self.array, "real(8) :: results(:)"]
        lines += ["integer :: k, j, row, seen", *self.nest.declarations]
        lines += [it[0] for it in declarations] + [it[1] for it in declarations]
        outer, *inner = map(spelt, self.directives)
        lines += [outer, *["if (one == 2) values(0) = -1"] * self.is_generic, *inner]
        lines += [*self.nest.headers, f"k = {self.nest.index}"]
        lines += ["!$omp atomic"] * self.is_plain + ["values(k) = values(k) + 1"]
        lines += [line for variable in self.variables for line in variable.uses] + self.inner
        lines += ["end do"] * self.nest.depth
        lines += [f"!$omp end {' '.join(it.words)}" for it in reversed(self.directives[:-1])]
        results = [value for variable in self.variables for value in variable.results]
        lines += [f"results({index + 1}) = real({it}, 8)" for index, it in enumerate(results)]
        kept = [line for line in lines if has_directives or not line.startswith("!$omp")]
        return [*kept, "end subroutine"]


START = f"""module generated
implicit none
integer, parameter :: most = {Nest.MOST}
integer :: one = 1, failures = 0
integer(8), allocatable :: whole(:)
integer(8), target :: wide(3, 0:most - 1)
integer(8), pointer :: row(:)
real(8) :: results(32), expected(4 * most + 32)
contains
subroutine keep()
expected = [real(8) :: whole, wide, results]
whole = 0; wide = 0; results = 0
end subroutine
subroutine compare(number)
integer :: number, place
place = findloc(expected == [real(8) :: whole, wide, results], .false., 1)
if (place /= 0) print *, 'construct', number, 'differs at', place
if (place /= 0) failures = failures + 1
call keep()
end subroutine
logical function is_chosen(number)
integer :: number
character(9) :: word
call get_command_argument(1, word)
is_chosen = word == ''
if (is_chosen) return
is_chosen = number == parsed(word)
end function
integer function parsed(word)
character(*) :: word
read (word, *) parsed
end function"""

MAIN = """end module
program constructs
use generated
allocate(whole(0:most - 1))
row(0:) => wide(3, :)
whole = 0; wide = 0; results = 0"""


def main() -> None:
    seed, count = map(int, sys.argv[1:])
    constructs = [Construct(random.Random(f"{seed} {number}")) for number in range(count)]
    print(START)
    for number, construct in enumerate(constructs):
        print(*construct.subroutine(f"offloaded_{number}", True), sep="\n")
        print(*construct.subroutine(f"serial_{number}", False), sep="\n")
    print(MAIN)
    for number, construct in enumerate(constructs):
        print(f"if (is_chosen({number})) then")
        print(f"call serial_{number}({construct.argument}, results); call keep()")
        print(f"call offloaded_{number}({construct.argument}, results); call compare({number})")
        print("end if")
    print("if (failures /= 0) error stop\nend program")


if __name__ == "__main__":
    main()
