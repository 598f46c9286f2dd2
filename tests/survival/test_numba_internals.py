"""The private parts of Numba that tensorlab leans on, and how it does without them.

Before raising the bound on Numba in pyproject.toml, run this file under the new version.
"""

import os
import subprocess
import sys
from operator import attrgetter

import numba
import pytest

from tensorlab._kernels.options import UNDOCUMENTED, supported


def _same(x):
    return x


def changed(name, loss, file):
    return f"Numba {numba.__version__} has changed {name}, so {loss}. Update _kernels/{file}."


@pytest.mark.parametrize(
    "name",
    [
        "_cache.load_overload",
        "_cache.save_overload",
        "_cache.cache_path",
        "_cache._impl.filename_base",
        "_cache._cache_file.load",
        "_cache._cache_file.save",
    ],
)
def test_numba_has_the_hooks_of_the_disk_cache(name):
    try:
        attrgetter(name)(numba.njit(cache=True)(_same))
    except AttributeError:
        pytest.fail(changed(name, "every process compiles every kernel again", "cache.py"))


def test_numba_compiles_through_the_method_that_holds_ctrl_c_back():
    assert hasattr(numba.njit(_same), "_compile_for_args"), changed(
        "_compile_for_args", "Ctrl-C can stop the start of a compilation", "interrupts.py"
    )


@pytest.mark.parametrize("name", UNDOCUMENTED)
def test_numba_has_the_undocumented_options(name):
    assert supported(**{name: False}), changed(name, "kernels are slower", "options.py")


def test_ops_work_without_any_of_them():
    script = """
import numba.core.caching, numba.core.ccallback, numba.core.cpu
del numba.core.caching.FunctionCache
for kind in numba.core.cpu.CPUTargetOptions.__mro__:
    for name in {"_nrt", "no_cfunc_wrapper"} & set(vars(kind)):
        delattr(kind, name)
import tensorlab as tl
x = tl.constant([[1.0, 2.0], [3.0, 4.0]])
print((x + x[0]).numpy().tolist(), tl.pad(x, [[0, 0], [1, 0]]).numpy().tolist())
print(round(float(tl.linalg.det(x))))
del numba.core.callconv.CPUCallConv.get_function_type  # Nothing compiles from here on.
print(all((x + x[0]).numpy()[1, 1] == 6 for _ in range(600)))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    expected = "[[2.0, 4.0], [4.0, 6.0]] [[0.0, 1.0, 2.0], [0.0, 3.0, 4.0]]\n-2\nTrue\n"
    assert done.stdout == expected, done.stderr


def test_fusing_a_long_loop_leaves_the_users_own_loops_as_they_were(tmp_path):
    script = """
import re, numba, numpy as np, tensorlab as tl

def instructions():
    @numba.njit(fastmath=True)
    def total(x):
        found = 0.0
        for i in range(x.size):
            found += x[i] * x[i]
        return found

    total(np.ones(3, np.float32))
    return re.findall(r"(?m)^\\t([a-z]\\w+)", total.inspect_asm(total.signatures[0]))

before = instructions()
tl.function(lambda x: tl.reduce_sum(tl.exp(x * x), 1))(tl.ones([300, 300]))
print(len(before) > 20, instructions() == before)
"""
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    done = subprocess.run(
        [sys.executable, "-c", script], env=environment, capture_output=True, text=True
    )
    assert done.stdout == "True True\n", done.stderr


@pytest.mark.parametrize(("disabled", "expected"), [("0", "False True"), ("1", "False False")])
def test_shortcuts_start_after_many_calls_unless_compiling_is_off(run, disabled, expected):
    script = """
        import sys

        def has_shortcut():
            names = []
            sys.setprofile(lambda frame, event, _: names.append(frame.f_code.co_name))
            assert (x + x).numpy() == 2
            sys.setprofile(None)
            return not {"long_way", "in_python"} & set(names)

        x = tl.constant(1)
        found = [has_shortcut() for _ in range(1250)]
        print(any(found[:990]), found[-1])
    """
    assert run(script, NUMBA_DISABLE_JIT=disabled) == expected, changed(
        "how its functions are called", "small ops take four times as long", "cpu/direct.py"
    )
