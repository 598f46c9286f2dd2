"""GradientTape: record ops as they run, then walk the record backwards."""

from contextlib import AbstractContextManager, ContextDecorator
from typing import Any

from tensorlab._autodiff.backward import (
    Step,
    UnconnectedGradients,
    backward,
    seeded,
    wants_zeros,
    zeros_for,
)
from tensorlab._autodiff.diagnosis import diagnose
from tensorlab._autodiff.jacobians import jacobians
from tensorlab._autodiff.recording import Recording
from tensorlab._autodiff.variable import Variable
from tensorlab._core import nest
from tensorlab._core.context import context
from tensorlab._core.errors import public
from tensorlab._core.operand import Operand
from tensorlab._core.shape import compatible
from tensorlab._core.tensor import Composite
from tensorlab._kernels.interrupts import Scope


def _traced(value: Any, role: str) -> Any:
    """The tensor or variable that a tape knows ``value`` by."""
    if isinstance(value, Operand):
        return value
    if isinstance(value, Composite):
        return value._stored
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
        self._check_unspent()
        zeros = wants_zeros(unconnected_gradients)
        targets = [_traced(each, "The target") for each in nest.leaves(target)]
        wanted = [_traced(each, "Each source") for each in nest.leaves(sources)]
        seeds = seeded(targets, None if output_gradients is None else nest.leaves(output_gradients))
        grads = backward(self._steps(), seeds, self._tracked(wanted, targets))
        self._answered(all(id(source) in grads for source in wanted))

        def answer(source: Any) -> Any:
            traced = source._stored if isinstance(source, Composite) else source
            grad = grads.get(id(traced))
            if grad is None and zeros:
                grad = zeros_for(traced)
            return grad if grad is None or traced is source else source._with_stored(grad)

        return nest.mapped(answer, sources)

    @public
    def jacobian(
        self,
        target: Any,
        sources: Any,
        unconnected_gradients: Any = UnconnectedGradients.NONE,
        parallel_iterations: int | None = None,
        experimental_use_pfor: bool = True,
    ) -> Any:
        """The derivative of each element of ``target`` for each element of each source.

        Its shape is the target's and then the source's. Each element of the target costs one
        backward pass.

        >>> x = tl.Variable([1.0, 2.0])
        >>> with tl.GradientTape() as tape:
        ...     y = x * x
        >>> tape.jacobian(y, x).numpy()
        array([[2., 0.],
               [0., 4.]], dtype=float32)
        """
        wanted = nest.leaves(sources)
        found = self._jacobians(target, wanted, unconnected_gradients, batch_axes=0)
        by_id = dict(zip(map(id, wanted), found, strict=True))
        return nest.mapped(lambda source: by_id[id(source)], sources)

    @public
    def batch_jacobian(
        self,
        target: Any,
        source: Any,
        unconnected_gradients: Any = UnconnectedGradients.NONE,
        parallel_iterations: int | None = None,
        experimental_use_pfor: bool = True,
    ) -> Any:
        """The Jacobian of each ``target[i]`` for ``source[i]``. Items must not depend on each other.

        >>> x = tl.Variable([[1.0, 2.0], [3.0, 4.0]])
        >>> with tl.GradientTape() as tape:
        ...     y = tl.reduce_sum(x * x, axis=1, keepdims=True)
        >>> tape.batch_jacobian(y, x).numpy().tolist()
        [[[2.0, 4.0]], [[6.0, 8.0]]]
        """
        y, x = _traced(target, "The target").shape, _traced(source, "The source").shape
        if y.rank in (0, 1) or x.rank in (0, 1) or not compatible(y[:1]._dims, x[:1]._dims):
            raise ValueError(
                f"batch_jacobian got a target of shape {y} and a source of shape {x}. Both need two "
                "axes or more, and the same first size; otherwise use jacobian."
            )
        # As in TensorFlow, it gives zeros where nothing is connected, whatever was asked for.
        wants_zeros(unconnected_gradients)
        return self._jacobians(target, [source], UnconnectedGradients.ZERO, batch_axes=1)[0]

    def _jacobians(
        self, target: Any, sources: list[Any], unconnected_gradients: Any, batch_axes: int
    ) -> list[Any]:
        self._check_unspent()
        zeros, target = wants_zeros(unconnected_gradients), _traced(target, "The target")
        wanted = [_traced(each, "Each source") for each in sources]
        # A copy, since a tape that is still recording adds each pass to its steps.
        steps, tracked = list(self._steps()), self._tracked(wanted, [target])
        found = jacobians(steps, target, wanted, tracked, zeros, batch_axes)
        self._answered(all(each is not None for each in found))
        return found

    def _check_unspent(self) -> None:
        if self._spent:
            raise RuntimeError(
                "A non-persistent GradientTape gives one set of gradients. Ask for all of them in "
                "one call, with a list of sources, or use tl.GradientTape(persistent=True)."
            )

    def _steps(self) -> list[Step]:
        """The record to walk. A tape that answers only once stops here."""
        if self._active and not self._persistent:
            self._leave()
        return self._recording.steps

    def _tracked(self, sources: list[Any], targets: list[Any]) -> list[Any]:
        own = [id(each) for each in targets]  # A tensor's gradient for itself needs no watching.
        return [each for each in sources if id(each) in self._recording.tracked or id(each) in own]

    def _answered(self, in_full: bool) -> None:
        if not self._persistent:
            self._spent = True
            if in_full:  # With a gradient missing, the record stays: `explain` is about to need it.
                self._recording.release()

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
