"""Numba's undocumented compiler options. They only save time, so a Numba without them goes without."""

import platform
from contextlib import suppress
from functools import partial
from typing import Any

from llvmlite.binding import llvm_version_info, set_option
from numba.core.compiler import Compiler
from numba.core.registry import cpu_target
from numba.extending import register_jitable

# _nrt=False stops counting references to arrays, in a function that allocates none.
# no_cfunc_wrapper=True leaves out an entry point that is never used, and a tenth of compiling.
UNDOCUMENTED = ("_nrt", "no_cfunc_wrapper")


def supported(**options: Any) -> dict[str, Any]:
    """The options, less any undocumented one that this version of Numba would refuse."""
    known = getattr(cpu_target, "options", None)
    return {
        name: value
        for name, value in options.items()
        if name not in UNDOCUMENTED or hasattr(known, name)
    }


# For Intel's servers LLVM would load scattered elements with gather instructions, which take up to
# four times as long as plain loads there, and would use only half of each vector register.
TUNING = "+prefer-no-gather,+prefer-no-scatter,-prefer-256-bit"
LONG_LOOPS = {"vectorizer-maximize-bandwidth": 1, "force-vector-interleave": 4}


class TunedCompiler(Compiler):
    """Numba's compiler, with ``TUNING`` on each function. The user's own code keeps the usual one."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        with suppress(AttributeError):
            context = self.state.targetctx  # A copy, made for this compilation.
            (triple, _, features), declare = (
                context.codegen().magic_tuple(),
                context.declare_function,
            )
            if triple.startswith("x86_64") and llvm_version_info >= (17,):
                context.declare_function = partial(_declare, declare, f"{features},{TUNING}")


class LongLoopCompiler(TunedCompiler):
    """Fills whole registers though a total is in float64, and overlaps four vectors' chains of ops.

    LLVM has these options only for the whole process, so each goes back to 0, which on x86 is how it
    starts. Numba holds its compiler's lock meanwhile.
    """

    def compile_extra(self, function: Any) -> Any:
        options = LONG_LOOPS if platform.machine() in ("x86_64", "AMD64") else {}
        try:
            for name, value in options.items():
                set_option("", f"-{name}={value}")
            return super().compile_extra(function)
        finally:
            for name in options:
                set_option("", f"-{name}=0")


def tuned_helper(compiler: type = TunedCompiler, **options: Any) -> Any:
    """``register_jitable`` for a CPU helper with a loop, which is vectorised before it is inlined."""
    return register_jitable(pipeline_class=compiler, **supported(**options))


def _declare(declare: Any, features: str, module: Any, description: Any) -> Any:
    function = declare(module, description)
    with suppress(TypeError):  # llvmlite's own add() knows no attribute that has a value.
        set.add(function.attributes, f'"target-features"="{features.lstrip(",")}"')
    return function
