"""Writing loops out as the source of a Numba kernel.

No text of the user's gets in but names, and those only as identifiers of plain letters.
"""

import builtins
import keyword
import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from tensorlab._compiler.formulas import HELPERS, literal, type_name
from tensorlab._compiler.grouping import Access, Loop, Statement, in_step
from tensorlab._compiler.simplify import Slot
from tensorlab._kernels.tiling import strides_of

# Scratch memory on a thread's stack, in bytes. Whatever would not fit is passed in.
CPU_STACK, GPU_STACK = 1 << 18, 1 << 10
TURNS_PER_CALL = 1 << 12  # A compiled loop comes up for air, so that Ctrl-C can stop it.
NUMPY_NAMES = r"\b(bool_|u?int\d+|float\d+|complex\d+|inf|nan)\b"
RESERVED = {
    *keyword.kwlist,
    *dir(builtins),
    "start",
    "stop",
    "refused",
    "njit",
    "cuda",
    "cell",
    "_",
}


class Kernel(NamedTuple):
    name: str
    source: str
    arguments: list[Slot]
    turns: int  # Of its outer loop, if threads share them.
    refuses: bool


def written(
    name: str,
    loops: Sequence[Loop],
    shared: Collection[Slot],
    threaded: bool,
    going: Slot | None = None,
) -> Kernel:
    """``shared`` are the values that others touch too. With ``going``, it repeats while that is true."""
    return _Writer(loops, shared, threaded).kernel(name, going)


class _Writer:
    def __init__(self, loops: Sequence[Loop], shared: Collection[Slot], threaded: bool) -> None:
        self.loops, self.threaded = loops, threaded
        self.statements = [each for loop in loops for each in loop.statements()]
        self.on_gpu = self.statements[0].formula.step.device.kind == "GPU"
        self.defines: dict[str, str] = {}
        self.accesses: dict[Slot, list[Access]] = defaultdict(list)
        for statement in self.statements:
            self.defines |= statement.formula.expression.defines
            for access in (*statement.operands, statement.target):
                self.accesses[access.window.base].append(access)
        self.taken = RESERVED | set(self.defines) | {"local_array"}
        self.names: dict[Slot | Loop, str] = {}
        self.depths: dict[Slot, int] = defaultdict(int)  # How many loops reuse a scratch value.
        self.scratch: dict[Slot, int] = {}
        self.count, room = 1, GPU_STACK if self.on_gpu else CPU_STACK
        for slot in dict.fromkeys(each.target.window.base for each in self.statements):
            if slot not in shared:
                depth, size = self.contracted(slot)
                if size == 1 or size * slot._dtype.size <= room:
                    self.depths[slot], self.scratch[slot] = depth, size
                    room -= size * slot._dtype.size * (size > 1)

    def contracted(self, slot: Slot) -> tuple[int, int]:
        """A value that is made and used up within each turn of a loop needs room for one turn."""
        accesses, depth, size = self.accesses[slot], 0, slot.size
        while size > 1 and in_step(accesses, depth):
            loop, *others = {each.path[depth] for each in accesses}
            if others or loop.size == 1:
                break
            depth, size = depth + 1, accesses[0].window.strides[depth]
        return depth, size

    def fresh(self, wish: str) -> str:
        base = re.sub(r"[^A-Za-z0-9]+", "_", wish.removesuffix(":0"))[:40].strip("_")
        name = base = base if base[:1].isalpha() else f"x{base}"
        number = 1
        while name in self.taken or re.fullmatch(rf"[i-n]\d*|{NUMPY_NAMES}", name):
            name, number = f"{base}_{number}", number + 1
        self.taken.add(name)
        return name

    def kernel(self, wish: str, going: Slot | None) -> Kernel:
        name = self.fresh(wish)
        slots = [slot for slot in self.accesses if slot._data is None or slot.size > 1]
        targets = {each.target.window.base for each in self.statements}
        slots.sort(key=targets.__contains__)  # What it reads comes first, as in every kernel here.
        self.names |= {slot: self.fresh(slot.name) for slot in slots}
        arguments = [slot for slot in slots if slot not in self.scratch]
        refuses = any(each.formula.refuses for each in self.statements)

        maker = "cuda.local.array" if self.on_gpu else "local_array"
        lines = [
            f"{self.names[slot]} = {maker}({size}, {type_name(slot._dtype._numpy)})"
            for slot, size in self.scratch.items()
            if size > 1
        ]
        if lines and not self.on_gpu:
            self.defines[maker] = f"from {HELPERS} import {maker}"
        body = [line for loop in self.loops for line in self.loop(loop, 0)]
        if going is not None:
            leave = [f"if not {self.names[going]}[0]:", "    break"]
            turns = f"for _ in range({TURNS_PER_CALL}):  # Between calls, Ctrl-C can stop it."
            body = [turns, *_indented(body + leave)]
        parameters = [self.names[slot] for slot in arguments]
        if self.on_gpu:
            parameters += ["refused"] * refuses
        else:
            parameters = ["start", "stop"] * self.threaded + parameters
            body = ["refused = False", *body, "return refused"] if refuses else body
        function = [f"def {name}({', '.join(parameters)}):", *_indented(lines + body)]
        return Kernel(name, self.with_header(function), arguments, self.count, refuses)

    def with_header(self, function: list[str]) -> str:
        lines = list(dict.fromkeys(self.defines.values()))
        numpy = sorted(set(re.findall(NUMPY_NAMES, "\n".join(lines + function))))
        helpers = sorted(line.split()[-1] for line in lines if line.startswith("from "))
        imports = {"numba": ["cuda" if self.on_gpu else "njit"], "numpy": numpy, HELPERS: helpers}
        header = [
            f"from {home} import {', '.join(names)}" for home, names in imports.items() if names
        ]
        if made := [line for line in lines if not line.startswith("from ")]:
            header += ["", *made]
        decorator = "@cuda.jit" if self.on_gpu else '@njit(nogil=True, error_model="numpy")'
        return "\n".join([*header, "", "", decorator, *function, ""])

    def loop(self, loop: Loop, level: int, depth: int = 0) -> Iterator[str]:
        """``level`` counts the loops around it in the tree, and ``depth`` those that are written."""
        is_outermost, sizes = level == 0, {}
        while True:
            size = loop.size
            while (inner := loop.only_loop()) and self.runs_on(inner, level + 1):
                loop, level, size = inner, level + 1, size * inner.size
            index = self.names[loop] = "ijklmn"[depth] if depth < 6 else f"i{depth}"
            sizes[index], level, depth, inner = size, level + 1, depth + 1, loop.only_loop()
            # On a GPU, a thread takes one cell of all the loops whose turns are independent.
            if not (is_outermost and self.on_gpu and inner and not inner.totals_across(level)):
                break
            loop = inner
        lines, count = list(self.body(loop, level, depth)), math.prod(sizes.values())
        if is_outermost:
            self.count = count
        if is_outermost and self.on_gpu:
            if len(sizes) > 1:
                units = zip(sizes.items(), strides_of(tuple(sizes.values())), strict=True)
                places = [f"{i} = cell // {unit} % {size}" for (i, size), unit in units]
                index, lines = "cell", [each.replace(" // 1 ", " ") for each in places] + lines
            bounds = f"cuda.grid(1), {count}, cuda.gridsize(1)"
        elif is_outermost and self.threaded:
            bounds = "start, stop"
        else:
            bounds = str(count)
        yield from (
            lines if bounds == "1" else [f"for {index} in range({bounds}):", *_indented(lines)]
        )

    def runs_on(self, inner: Loop, level: int) -> bool:
        """Whether each turn of the loop around ``inner`` starts where the last left off."""
        for statement in inner.statements():
            for access in (statement.target, *statement.operands):
                outer_stride, stride = self.strides(access)[level - 1 : level + 1]
                if outer_stride != stride * inner.size:
                    return False
        return True

    def strides(self, access: Access) -> tuple[int, ...]:
        depth = self.depths[access.window.base]
        return (0,) * depth + access.window.strides[depth:]

    def body(self, loop: Loop, level: int, depth: int) -> Iterator[str]:
        for item in loop.body:
            yield from self.loop(item, level, depth) if type(item) is Loop else self.statement(item)

    def statement(self, statement: Statement) -> Iterator[str]:
        formula = statement.formula
        operands = [self.element(access) for access in statement.operands]
        if formula.picks:
            operands[0] = self.element(statement.operands[0], (formula.picks, operands[1]))
        if formula.refuses:
            test = formula.refuses.format(*operands)
            yield from (
                [f"if {test}:", "    refused[0] = 1"] if self.on_gpu else [f"refused |= {test}"]
            )
        value = formula.expression.text.format(*operands)
        op = formula.step.op
        comment = op.name if len(op.name) < 24 else op.id
        comment += ": the largest of -x" * ("to_key" in value and "(-" in formula.expression.text)
        yield f"{self.element(statement.target)} = {value}  # {comment}"

    def element(self, access: Access, *more: tuple[int, str]) -> str:
        slot, start = access.window.base, access.window.start
        if slot not in self.names:
            return literal(slot._host().ravel()[0])
        if self.scratch.get(slot) == 1:
            return self.names[slot]
        pairs = zip(self.strides(access), access.path, strict=False)
        terms = [
            (stride, self.names[loop]) for stride, loop in pairs if stride and loop in self.names
        ]
        parts = [
            index if stride == 1 else f"{stride} * {index}" for stride, index in (*terms, *more)
        ]
        start = start % self.scratch[slot] if self.depths[slot] else start
        offset = " + ".join([*parts, str(start)] if start or not parts else parts)
        offset = offset.replace("+ -", "- ")
        # Where the compiler cannot see that an index is not negative, a test for that stops vectorising.
        if not self.on_gpu and (
            more or (self.threaded and any(index == "i" for _, index in terms))
        ):
            offset = f"uint64({offset})"
        return f"{self.names[slot]}[{offset}]"


def _indented(lines: Sequence[str] | Iterator[str]) -> list[str]:
    return [f"    {line}" for line in lines]
