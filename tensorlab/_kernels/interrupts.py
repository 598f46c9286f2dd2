"""Keeping Ctrl-C, which is routine in a notebook, from leaving work half done.

Python raises KeyboardInterrupt in the main thread, at almost any call. Built-in functions are never
cut short unless they wait, so a change that one of them makes is safe. Longer ones need these tools.
"""

import signal
import threading
import weakref
from collections.abc import Callable, Generator
from contextlib import ContextDecorator
from functools import partial, wraps
from typing import Any, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])


def uninterrupted(function: Function) -> Function:
    """Hold a Ctrl-C back until the function has finished."""

    @wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        handler = signal.getsignal(signal.SIGINT)
        if not callable(handler) or threading.current_thread() is not threading.main_thread():
            return function(*args, **kwargs)
        held = []
        try:
            signal.signal(signal.SIGINT, lambda *received: held.append(received))
            return function(*args, **kwargs)
        finally:
            signal.signal(signal.SIGINT, handler)
            if held:
                handler(*held[0])

    return call  # type: ignore[return-value]


def compile_uninterrupted(kernel: Any) -> None:
    """Let a kernel's compilations finish before a Ctrl-C takes effect.

    Numba imports most of itself as it compiles. A module that is stopped halfway has registered
    some of its types, and fails on them each time that it is imported again.
    """
    if "compile" not in vars(kernel):
        for name in ("_compile_for_args", "compile"):  # The private one starts a little earlier.
            if hasattr(kernel, name):
                setattr(kernel, name, uninterrupted(getattr(kernel, name)))


class _Exit:
    """``Scope.__exit__``. A ``with`` statement fetches it first, and holds it until it is over."""

    def __get__(self, scope: Any, owner: Any) -> Callable[..., None]:
        if scope is None:
            return owner._close
        method = partial(scope._close)  # Unlike a bound method, it is held during its call too.
        scope._statement = weakref.ref(method)
        return method


class Scope:
    """A context manager that is left even if Ctrl-C strikes inside ``__enter__`` or ``__exit__``.

    No ``try`` can ensure that, since ``__exit__`` can be stopped before its first line. So a weak
    reference notices when the ``with`` statement is over, and does what ``__exit__`` left undone.
    A subclass's ``__enter__`` calls ``_guard_exit`` before it changes anything.
    """

    _statement: Callable[[], Any] | None = None
    _guard: object = None
    __exit__ = _Exit()

    def _leave(self) -> None:
        """Undo ``__enter__``. It may be called twice, or when that had not finished."""
        raise NotImplementedError

    def _guard_exit(self) -> None:
        # It is not put in a variable, where a traceback could keep it alive.
        if self._statement and self._statement():  # Not so, if `__enter__` was called by hand.
            self._guard = weakref.ref(self._statement(), self._close)

    def _close(self, *_: object) -> None:
        self._leave()
        self._guard = None


class Override(Scope, ContextDecorator):
    """Give an attribute another value for a ``with`` block, or for each call of a function."""

    _open = False

    def __init__(self, owner: object, name: str, value: object) -> None:
        self._owner, self._name, self._value = owner, name, value

    def __enter__(self) -> None:
        if self._open:
            raise RuntimeError("This `with` block is open already. To nest it, make a second one.")
        self._previous = getattr(self._owner, self._name)
        self._guard_exit()
        self._open = True
        setattr(self._owner, self._name, self._value)

    def _leave(self) -> None:
        setattr(self._owner, self._name, self._previous)
        self._open = False

    def _recreate_cm(self) -> "Override":
        return Override(self._owner, self._name, self._value)  # Calls may nest, or overlap.


class _Generated(Scope, ContextDecorator):
    def __init__(self, start: Callable[[], Generator[Any, None, None]]) -> None:
        self._start, self._generator = start, start()

    @uninterrupted
    def __enter__(self) -> Any:
        self._guard_exit()
        return next(self._generator)

    @uninterrupted
    def _leave(self) -> None:
        self._generator.close()

    def _recreate_cm(self) -> "_Generated":
        return _Generated(self._start)


def scoped(function: Callable[..., Any]) -> Callable[..., Any]:
    """``@contextmanager``, safe from Ctrl-C, for a generator that cleans up in a ``finally``."""
    return wraps(function)(lambda *args: _Generated(partial(function, *args)))
