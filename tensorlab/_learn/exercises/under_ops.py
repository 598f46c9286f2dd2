"""Running an answer as the kernel of one of the library's ops, through ``use_kernel``."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from tensorlab._learn.exercises.authoring import Function, Problem
from tensorlab._learn.replacing import use_kernel


@contextmanager
def kernel_of(op: Any, answer: Function) -> Iterator[None]:
    """For a ``launch`` hook. A cell left unwritten fails the case, as does a stray index."""
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "Your kernel for", RuntimeWarning)
        try:
            with use_kernel(op, answer):
                yield
        except RuntimeWarning as warning:
            raise Problem(str(warning), "unwritten") from None
        except IndexError as error:
            raise Problem(str(error), "out of bounds") from None
        except RecursionError:
            raise Problem(
                "Your kernel never ends. If it calls the op, the op calls your kernel again: "
                "write the loop yourself."
            ) from None
