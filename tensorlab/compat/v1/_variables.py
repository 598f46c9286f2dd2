"""TensorFlow 1's Variable, and the functions that assign to one."""

from collections.abc import Callable
from typing import Any

import tensorlab as tl
from tensorlab._core.context import context
from tensorlab._core.errors import public
from tensorlab._graph import defaults
from tensorlab._kernels.cache import named


class _AnyVariable(type):
    def __instancecheck__(cls, instance: object) -> bool:
        if cls is Variable:  # Code that asks means any variable.
            return isinstance(instance, tl.Variable)
        return super().__instancecheck__(instance)


class Variable(tl.Variable, metaclass=_AnyVariable):
    __doc__ = tl.Variable.__doc__
    __module__ = "tensorlab.compat.v1"

    def __init__(
        self,
        initial_value: Any = None,
        trainable: bool | None = None,
        collections: Any = None,
        validate_shape: bool = True,
        caching_device: Any = None,
        name: str | None = None,
        variable_def: None = None,
        dtype: Any = None,
        expected_shape: Any = None,
        import_scope: None = None,
        constraint: Any = None,
        use_resource: bool | None = None,
        synchronization: None = None,
        aggregation: None = None,
        shape: Any = None,
    ) -> None:
        if collections is not None and not isinstance(collections, list | tuple | set):
            raise ValueError(f"Variable's collections is a list of names; got {collections!r}.")
        if use_resource is None:
            use_resource = defaults.process.resource_variables
        # A graph reads these two when it takes the variable in.
        self._collections = ["variables"] if collections is None else collections
        self._in_place = not use_resource
        super().__init__(
            initial_value,
            trainable,
            validate_shape,
            caching_device,
            name,
            variable_def,
            dtype,
            import_scope,
            constraint,
            synchronization,
            aggregation,
            shape,
        )

    @property
    def initial_value(self) -> Any:
        """The tensor that a graph's variable starts from."""
        if self._initializer is None:
            raise RuntimeError("Only a graph's variable keeps its initial_value. Call .numpy().")
        return self._initializer.inputs[-1]

    def read_value(self) -> tl.Tensor:
        """The values. In a graph it is a node of its own, and so heeds control dependencies."""
        value = self._read()
        return tl.identity(value, "read") if isinstance(context.graph, tl.Graph) else value


def _variable(ref: Any, op: str) -> Any:
    if not hasattr(ref, "assign" if "scatter" in op else op):
        raise AttributeError(f"{op} changes a tf.Variable, and got {ref!r}. A tensor is immutable.")
    return ref


@public
def assign(
    ref: Any,
    value: Any,
    validate_shape: bool | None = None,
    use_locking: Any = None,
    name: str | None = None,
) -> Any:
    """``ref.assign(value)``. In a graph nothing changes until the result is run.

    A variable that is to change shape must be made with ``validate_shape=False``.

    >>> import tensorlab.compat.v1 as tf
    >>> with tf.Graph().as_default(), tf.Session():
    ...     v = tf.Variable(1)
    ...     print(tf.assign(v, 5).eval(), v.eval())
    5 5
    """
    return _variable(ref, "assign").assign(value, name=name)


@public
def assign_add(ref: Any, value: Any, use_locking: Any = None, name: str | None = None) -> Any:
    """``ref.assign_add(value)``. In a graph it adds each time that the result is run.

    >>> import tensorlab.compat.v1 as tf
    >>> with tf.Graph().as_default(), tf.Session():
    ...     count = tf.Variable(0)
    ...     count.initializer.run()
    ...     tick = tf.assign_add(count, 1)
    ...     print(tick.eval(), tick.eval())
    1 2
    """
    return _variable(ref, "assign_add").assign_add(value, name=name)


@public
def assign_sub(ref: Any, value: Any, use_locking: Any = None, name: str | None = None) -> Any:
    """``ref.assign_sub(value)``. In a graph it subtracts each time that the result is run.

    >>> import tensorlab.compat.v1 as tf
    >>> with tf.Graph().as_default(), tf.Session():
    ...     left = tf.Variable(10)
    ...     left.initializer.run()
    ...     spend = tf.assign_sub(left, 3)
    ...     print(spend.eval(), spend.eval())
    7 4
    """
    return _variable(ref, "assign_sub").assign_sub(value, name=name)


def _as_points(ref: Any, indices: Any, updates: Any) -> tuple[Any, Any]:
    """Row numbers as ``tensor_scatter_nd_*`` takes them, and an update for each of their elements."""
    indices, updates = tl.convert_to_tensor(indices), tl.convert_to_tensor(updates, ref.dtype)
    if updates.ndim == 0:
        sizes = tl.concat([tl.shape(indices), tl.shape(ref)[1:]], 0)
        updates = tl.broadcast_to(updates, sizes)
    return indices[None, ..., None], updates[None]


def _scattering(op: str, today: Any, locks: bool, result: list[int]) -> Callable[..., Any]:
    by_rows = "_nd_" not in op

    def scatter(
        ref: Any, indices: Any, updates: Any, use_locking: bool = locks, name: str | None = None
    ) -> Any:
        _variable(ref, op)
        if by_rows:
            indices, updates = _as_points(ref, indices, updates)
        return ref.assign(today(ref, indices, updates), name=name)

    scatter.__doc__ = f"""``tl.{today.__name__}`` on a variable{"'s rows" * by_rows}, which keeps the result.

    >>> import tensorlab.compat.v1 as tf
    >>> tf.{op}(tf.Variable([1, 5, 9]), {[0, 2] if by_rows else [[0], [2]]}, [3, 4]).numpy().tolist()
    {result}
    """
    return public(named(op)(scatter))


scatter_update = _scattering("scatter_update", tl.tensor_scatter_nd_update, True, [3, 5, 4])
scatter_add = _scattering("scatter_add", tl.tensor_scatter_nd_add, False, [4, 5, 13])
scatter_sub = _scattering("scatter_sub", tl.tensor_scatter_nd_sub, False, [-2, 5, 5])
scatter_max = _scattering("scatter_max", tl.tensor_scatter_nd_max, False, [3, 5, 9])
scatter_min = _scattering("scatter_min", tl.tensor_scatter_nd_min, False, [1, 5, 4])
scatter_nd_update = _scattering("scatter_nd_update", tl.tensor_scatter_nd_update, True, [3, 5, 4])
scatter_nd_add = _scattering("scatter_nd_add", tl.tensor_scatter_nd_add, False, [4, 5, 13])
scatter_nd_sub = _scattering("scatter_nd_sub", tl.tensor_scatter_nd_sub, False, [-2, 5, 5])
