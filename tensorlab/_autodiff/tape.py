"""GradientTape: record ops as they run, then walk the record backwards."""

from contextlib import AbstractContextManager, ContextDecorator
from typing import Any

from tensorlab._autodiff.backward import (
    UnconnectedGradients,
    backward,
    seeded,
    wants_zeros,
    zeros_for,
)
from tensorlab._autodiff.diagnosis import diagnose
from tensorlab._autodiff.recording import Recording
from tensorlab._autodiff.variable import Variable
from tensorlab._core import nest
from tensorlab._core.context import context
from tensorlab._core.errors import public
from tensorlab._core.operand import Operand
from tensorlab._core.tensor import Composite
from tensorlab._kernels.interrupts import Scope


def _traced(value: Any, role: str) -> Any:
    """The tensor or variable that a tape knows ``value`` by."""
    if isinstance(value, Operand):
        return value
    if isinstance(value, Composite):
        return value.values
    raise (TypeError if value is None else ValueError)(
        f"{role} must be a tensor or a variable, and got a {type(value).__name__}. "
        "A tape sees only ops on tensors: make one with tl.constant or tl.Variable, and compute "
        "with that."
    )


class _Pause(Scope, ContextDecorator):
    def __init__(self, tape: "GradientTape") -> None:
        self._tape = tape

    def __enter__(self) -> None:
        if not self._tape._active:
            raise RuntimeError("stop_recording works only inside the tape's own `with` block.")
        self._guard_exit()
        self._tape._leave()

    def _leave(self) -> None:
        self._tape._start()


class GradientTape(Scope):
    """Records the ops of a ``with`` block, so that ``gradient`` can differentiate them.

    It watches each trainable variable that is read, and any tensor passed to ``watch``. It answers
    once, unless it is ``persistent``. For higher derivatives, nest one tape in another.

    >>> x = tl.Variable(3.0)
    >>> with tl.GradientTape() as tape:
    ...     y = x * x
    >>> print(tape.gradient(y, x))
    tl.Tensor(6.0, shape=(), dtype=float32)
    """

    __module__ = "tensorlab"

    def __init__(self, persistent: bool = False, watch_accessed_variables: bool = True) -> None:
        self._persistent = persistent
        self._recording = Recording(watch_accessed_variables)
        self._active = self._spent = False

    def __enter__(self) -> "GradientTape":
        if self._active:
            raise ValueError("This tape is still recording. To nest tapes, make a second one.")
        self._guard_exit()
        self._start()
        return self

    def _start(self) -> None:
        if self._spent:
            self.reset()
        self._active = True
        if self._recording not in context.recorders:
            context.recorders += (self._recording,)

    def _leave(self) -> None:
        mine = self._recording
        context.recorders = tuple([each for each in context.recorders if each is not mine])
        self._active = False

    @public
    def watch(self, tensor: Any) -> None:
        """Record what is computed from ``tensor`` from now on. Lists and dicts of them will do."""
        for leaf in nest.leaves(tensor):
            traced = _traced(leaf, "What a tape watches")
            if isinstance(traced, Variable):
                self._recording.watch_variable(traced)
            else:
                self._recording.watch(traced)

    def watched_variables(self) -> tuple[Variable, ...]:
        """The variables that the tape watches, in the order that they were made."""
        return tuple(sorted(self._recording.variables.values(), key=lambda each: each._serial))

    def reset(self) -> None:
        """Forget all that was recorded and watched."""
        active = self._recording in context.recorders
        if active:
            self._leave()
        self._recording, self._spent = Recording(self._recording.watches_variables), False
        if active:
            self._start()

    def stop_recording(self) -> AbstractContextManager[None]:
        """Leave the ops of a ``with`` block off the tape."""
        return _Pause(self)

    @public
    def gradient(
        self,
        target: Any,
        sources: Any,
        output_gradients: Any = None,
        unconnected_gradients: Any = UnconnectedGradients.NONE,
    ) -> Any:
        """The gradient of the sum of ``target`` for each source, in the structure of ``sources``.

        ``output_gradients`` weights the elements of the target. A source that the target does not
        depend on gets None, and ``explain`` says why.
        """
        if self._spent:
            raise RuntimeError(
                "A non-persistent GradientTape gives one set of gradients. Ask for all of them in "
                "one call, with a list of sources, or use tl.GradientTape(persistent=True)."
            )
        zeros = wants_zeros(unconnected_gradients)
        targets = [_traced(each, "The target") for each in nest.leaves(target)]
        wanted = [_traced(each, "Each source") for each in nest.leaves(sources)]
        recording = self._recording
        seeds = seeded(targets, None if output_gradients is None else nest.leaves(output_gradients))
        if self._active and not self._persistent:
            self._leave()
        own = [id(each) for each in targets]  # A tensor's gradient for itself needs no watching.
        tracked = [each for each in wanted if id(each) in recording.tracked or id(each) in own]
        grads = backward(recording.steps, seeds, tracked)
        if not self._persistent:
            self._spent = True
            # With a gradient missing, the record stays: `explain` is about to need it.
            if all(id(source) in grads for source in wanted):
                recording.release()

        def answer(source: Any) -> Any:
            traced = source.values if isinstance(source, Composite) else source
            grad = grads.get(id(traced))
            if grad is None and zeros:
                grad = zeros_for(traced)
            return grad if grad is None or traced is source else source.with_values(grad)

        return nest.mapped(answer, sources)

    @public
    def explain(self, target: Any, source: Any) -> str:
        """Why the gradient of ``target`` for ``source`` is None, and what to change; or its path.

        >>> x = tl.Variable(3.0)
        >>> with tl.GradientTape() as tape:
        ...     y = tl.stop_gradient(x * x) + 1
        >>> print(tape.explain(y, x))
        The gradient is None: the path from the source to the target goes through stop_gradient.
        That op exists to block gradients. Remove it if this one should flow.
        Path: source -> multiply -> stop_gradient -> add -> target
        """
        return diagnose(
            self._recording, _traced(target, "The target"), _traced(source, "The source")
        )
