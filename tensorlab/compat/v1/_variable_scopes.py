"""Finding variables by name, so that two calls of one function can share their weights."""

import enum
import inspect
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from copy import copy
from functools import partial
from typing import Any

import tensorlab as tl
from tensorlab._core.context import context
from tensorlab._core.errors import public
from tensorlab._core.shape import TensorShape, compatible, is_known
from tensorlab._graph.control import control_dependencies
from tensorlab._graph.graph import graph_being_built
from tensorlab._graph.nodes import plain_shape
from tensorlab._kernels.interrupts import Override, Scope, scoped
from tensorlab.compat.v1._collections import GraphKeys
from tensorlab.compat.v1._initializers import GlorotUniform, Zeros
from tensorlab.compat.v1._modes import get_default_graph
from tensorlab.compat.v1._variables import Variable


class _Reuse(enum.Enum):
    AUTO_REUSE = 1


AUTO_REUSE = _Reuse.AUTO_REUSE  # Give the variable if it exists, and otherwise make it.
# What a scope hands down to its variables, and to the scopes inside it.
_DEFAULTS = ("initializer", "regularizer", "custom_getter", "dtype", "use_resource", "constraint")


def _refuse_partitioner(partitioner: Any) -> None:
    if partitioner is not None:
        raise ValueError(
            "partitioner= belongs to TensorFlow's distributed runtime, which tensorlab lacks. "
            "Leave it out."
        )


class VariableScope:
    """A prefix for the names that ``get_variable`` looks up, and defaults for what it makes."""

    __module__ = "tensorlab.compat.v1"

    def __init__(
        self,
        reuse: Any,
        name: str = "",
        initializer: Any = None,
        regularizer: Any = None,
        caching_device: Any = None,
        partitioner: None = None,
        custom_getter: Any = None,
        name_scope: str = "",
        dtype: Any = tl.float32,
        use_resource: bool | None = None,
        constraint: Any = None,
    ) -> None:
        _refuse_partitioner(partitioner)
        self.reuse, self.name, self.original_name_scope = reuse, name, name_scope
        self.initializer, self.regularizer, self.constraint = initializer, regularizer, constraint
        self.custom_getter, self.dtype, self.use_resource = custom_getter, dtype, use_resource

    def reuse_variables(self) -> None:
        """From now on, ``get_variable`` here gives the variables that exist, and makes none."""
        self.reuse = True

    def set_initializer(self, initializer: Any) -> None:
        self.initializer = initializer

    def set_regularizer(self, regularizer: Any) -> None:
        self.regularizer = regularizer

    def get_collection(self, name: str) -> list[Any]:
        """The items of a collection that belong to this scope."""
        return get_default_graph().get_collection(name, self.name + "/")

    def global_variables(self) -> list[Any]:
        return self.get_collection(GraphKeys.GLOBAL_VARIABLES)

    def trainable_variables(self) -> list[Any]:
        return self.get_collection(GraphKeys.TRAINABLE_VARIABLES)

    def _inner(self, name: str) -> str:
        return f"{self.name}/{name}" if self.name else name


class _Scopes(threading.local):
    """One graph's named variables, and where each thread stands among its scopes."""

    def __init__(self, variables: dict[str, Any]) -> None:
        self.variables = variables  # All threads are given the same one.
        self.current = VariableScope(False)
        self.opened: Counter[str] = Counter()  # What a default name must differ from.


def _scopes() -> _Scopes:
    kept = get_default_graph().get_collection_ref(_Scopes)
    if not kept:
        kept.append(_Scopes({}))
    return kept[0]


def get_variable_scope() -> VariableScope:
    """The innermost open variable scope.

    >>> import tensorlab.compat.v1 as tf
    >>> with tf.Graph().as_default(), tf.variable_scope("a"), tf.variable_scope("b"):
    ...     tf.get_variable_scope().name
    'a/b'
    """
    return _scopes().current


class variable_scope(Scope):
    """Put ``name/`` before the names of ``get_variable``, and say whether it makes or finds them.

    ``reuse`` is True, ``tf.AUTO_REUSE`` or, to do as the outer scope does, None.

    >>> import tensorlab.compat.v1 as tf
    >>> with tf.Graph().as_default():
    ...     with tf.variable_scope("layer"):
    ...         w = tf.get_variable("w", [2])
    ...     with tf.variable_scope("layer", reuse=True):
    ...         tf.get_variable("w") is w, w.name
    (True, 'layer/w:0')
    """

    __module__ = "tensorlab.compat.v1"

    def __init__(
        self,
        name_or_scope: Any,
        default_name: str | None = None,
        values: Any = None,
        initializer: Any = None,
        regularizer: Any = None,
        caching_device: Any = None,
        partitioner: None = None,
        custom_getter: Any = None,
        reuse: Any = None,
        dtype: Any = None,
        use_resource: bool | None = None,
        constraint: Any = None,
        auxiliary_name_scope: bool = True,
    ) -> None:
        _refuse_partitioner(partitioner)
        if not isinstance(
            default_name if name_or_scope is None else name_or_scope, str | VariableScope
        ):
            raise TypeError(
                f"variable_scope takes a name, a scope, or None and a default_name; got {name_or_scope!r}."
            )
        if name_or_scope is None and reuse:
            raise ValueError("variable_scope needs a name to reuse: a default_name is always new.")
        given = initializer, regularizer, custom_getter, dtype, use_resource, constraint
        defaults = {k: x for k, x in zip(_DEFAULTS, given, strict=True) if x is not None}
        self._open = partial(
            _opened, name_or_scope, default_name, reuse, defaults, auxiliary_name_scope
        )
        self._entered: list[Any] = []

    def __enter__(self) -> VariableScope:
        self._guard_exit()
        self._entered.append(self._open())
        return self._entered[-1].__enter__()

    def _leave(self) -> None:
        if self._entered:
            self._entered.pop()._close()


@scoped
def _opened(
    name: Any, default_name: str, reuse: Any, defaults: dict[str, Any], names_ops: bool
) -> Iterator[VariableScope]:
    scopes = _scopes()
    outer, before = scopes.current, scopes.opened.copy()
    is_old = isinstance(name, VariableScope)
    scope = copy(name if is_old else outer)
    if is_old:
        last = scope.name.rpartition("/")[2]
    elif name is None:
        last, scope.name, number = default_name, outer._inner(default_name), 0
        while scopes.opened[scope.name]:
            number += 1
            scope.name = outer._inner(f"{default_name}_{number}")
    else:
        last, scope.name = name, outer._inner(name)
    if "custom_getter" in defaults and scope.custom_getter:
        defaults = defaults | {
            "custom_getter": _chained(defaults["custom_getter"], scope.custom_getter)
        }
    vars(scope).update(defaults, reuse=reuse or scope.reuse)
    with ExitStack() as blocks:
        if names_ops and last:
            blocks.enter_context(tl.name_scope(last))
        if not is_old:
            scope.original_name_scope = context.scope
        scopes.opened[scope.name] += 1
        scopes.current = scope
        try:
            yield scope
        finally:
            scopes.current = outer
            # The next visit numbers its inner scopes from the start, and so finds the same variables.
            outside = {k: n for k, n in scopes.opened.items() if not k.startswith(scope.name + "/")}
            scopes.opened = before if is_old else Counter(outside)


def _chained(inner: Callable[..., Any], outer: Callable[..., Any]) -> Callable[..., Any]:
    return lambda getter, *args, **kwargs: inner(partial(outer, getter), *args, **kwargs)


@public
def get_variable(
    name: str,
    shape: Any = None,
    dtype: Any = None,
    initializer: Any = None,
    regularizer: Any = None,
    trainable: bool | None = None,
    collections: Any = None,
    caching_device: Any = None,
    partitioner: None = None,
    validate_shape: bool = True,
    use_resource: bool | None = None,
    custom_getter: Any = None,
    constraint: Any = None,
    synchronization: None = None,
    aggregation: None = None,
) -> Any:
    """Make a variable in the current variable scope or, if that reuses, find the one of this name.

    ``initializer`` is an initialiser, or a tensor in place of ``shape``. Floats start from
    ``glorot_uniform_initializer`` by default. In eager mode each call makes a new variable.

    >>> import tensorlab.compat.v1 as tf
    >>> with tf.Graph().as_default():
    ...     tf.get_variable("bias", [3], initializer=tf.zeros_initializer())
    <tl.Variable 'bias:0' shape=(3,) dtype=float32>
    """
    _refuse_partitioner(partitioner)
    if not isinstance(name, str):
        raise TypeError(f"get_variable takes the variable's name first; got {name!r}.")
    scope = get_variable_scope()
    if initializer is not None and not callable(initializer):
        initializer = tl.convert_to_tensor(initializer)
        if dtype is not None and initializer.dtype != tl.as_dtype(dtype):
            raise ValueError(
                f"get_variable got dtype {tl.as_dtype(dtype).name}, and an initial value of "
                f"{initializer.dtype.name}. Make them agree, or leave dtype out."
            )
    given = initializer, regularizer, custom_getter, dtype, use_resource, constraint
    options: dict[str, Any] = {
        key: getattr(scope, key) if value is None else value
        for key, value in zip(_DEFAULTS, given, strict=True)
    }
    getter = options.pop("custom_getter")
    return (partial(getter, _found_or_made) if getter else _found_or_made)(
        name=scope._inner(name),
        shape=shape,
        reuse=scope.reuse,
        trainable=trainable is None or trainable,
        collections=collections,
        validate_shape=validate_shape,
        synchronization=synchronization,
        aggregation=aggregation,
        **options,
    )


def _found_or_made(
    name: str,
    shape: Any = None,
    dtype: Any = tl.float32,
    initializer: Any = None,
    regularizer: Any = None,
    reuse: Any = None,
    **options: Any,
) -> Any:
    graph, sizes, dtype = graph_being_built(), plain_shape(shape), tl.as_dtype(dtype)
    known = {} if graph is None else _scopes().variables
    if shape is not None and isinstance(initializer, tl.Tensor):
        raise ValueError(
            f"Variable {name} takes its shape from its initial value. Leave shape out."
        )
    if name in known:
        return _reused(known[name], name, sizes, dtype, reuse)
    if reuse is True and graph is not None:
        raise ValueError(
            f"Variable {name} does not exist, or was not created with get_variable. To make it "
            "the first time and share it afterwards, pass variable_scope reuse=tf.AUTO_REUSE."
        )
    # A variable belongs to no branch, waits for nothing, and has no name scope's prefix.
    with Override(context, "scope", f"{name}/Initializer/"), ExitStack() as blocks:
        if graph is not None:
            blocks.enter_context(graph.control_dependencies(None))
        first = _first_value(name, sizes, dtype, initializer)
        context.scope = ""
        variable = known[name] = Variable(first, name=name, **options)
    if regularizer is not None and graph is not None:
        with graph.as_default(), control_dependencies(None), tl.name_scope(f"{name}/Regularizer/"):
            if (penalty := regularizer(variable)) is not None:
                graph.add_to_collection(GraphKeys.REGULARIZATION_LOSSES, penalty)
    return variable


def _reused(variable: Any, name: str, shape: Any, dtype: tl.DType, reuse: Any) -> Any:
    if not reuse:
        raise ValueError(
            f"Variable {name} already exists. To share it, pass variable_scope reuse=True or "
            "reuse=tf.AUTO_REUSE. To start again, call tf.reset_default_graph()."
        )
    if not compatible(shape, variable._shape) or dtype is not variable.dtype:
        raise ValueError(
            f"Trying to share variable {name}, of shape {variable.shape} and dtype "
            f"{variable.dtype.name}, as {TensorShape(shape)} and {dtype.name}. Make them agree."
        )
    return variable


def _first_value(name: str, shape: Any, dtype: tl.DType, initializer: Any) -> Any:
    if initializer is None:
        if dtype.is_complex:
            raise ValueError(f"Variable {name} of dtype {dtype.name} needs an initializer.")
        initializer = GlorotUniform if dtype.is_floating else Zeros
    if inspect.isclass(initializer):
        initializer = initializer()
    if not callable(initializer):
        return initializer
    parameters = inspect.signature(initializer).parameters
    if not parameters:
        return initializer()
    if not is_known(shape):
        raise ValueError(
            f"The shape of a new variable ({name}) must be fully defined, and is {TensorShape(shape)}."
        )
    extra = {"partition_info": None} if "partition_info" in parameters else {}
    return tl.convert_to_tensor(initializer(list(shape), dtype=dtype, **extra), dtype)
