"""What a kernel gets in an array's place: it behaves alike, and notes who touches each cell."""

import operator
from collections.abc import Callable, Iterator
from typing import Any, NoReturn

import numpy as np

from tensorlab._kernels import Array
from tensorlab._learn.tracing.lines import Site
from tensorlab._learn.tracing.memory import Access, Memory, Stray, address_of
from tensorlab._learn.tracing.numbers import as_compiled, cast

_FACTS = ("dtype", "itemsize", "strides", "nbytes", "flags")
_VIEWS = ("T", "real", "imag")
_VIEW_METHODS = ("ravel", "reshape", "transpose", "view")


class Watched:
    """A view of ``memory``. One that a stray index gave has no address, and touches nothing."""

    def __init__(
        self, memory: Memory, grid: Any, values: Array | None = None, stray: bool = False
    ) -> None:
        values = memory.values if values is None else values
        self._memory, self._grid, self._values = memory, grid, values
        self._address = None if stray else address_of(values)
        self.shape, self.size, self.ndim = values.shape, values.size, values.ndim

    def _view(self, values: Array, stray: bool = False) -> "Watched":
        self._grid.spend("accesses", 2)
        stray = stray or self._address is None
        if values.size and not stray and not np.may_share_memory(values, self._values):
            raise TypeError(
                f"That would copy {self._memory.name}, which a kernel cannot do. Only an array "
                "whose rows lie one after another can be reshaped. Use an index for each axis."
            )
        return Watched(self._memory, self._grid, values, stray)

    def __getattr__(self, name: str) -> Any:
        if name in _FACTS:
            return getattr(self._values, name)
        if name in _VIEWS:
            return self._view(getattr(self._values, name))
        if name in _VIEW_METHODS:
            return lambda *arguments: self._view(getattr(self._values, name)(*arguments))
        if name in (self._values.dtype.names or ()):
            return self[name]
        raise AttributeError(
            f"trace_cuda has no {self._memory.name}.{name}. An array in a kernel has shape, size, "
            "ndim, dtype, T, flat, ravel, reshape and view. For anything else, loop over its elements."
        )

    @property
    def flat(self) -> "Flat":
        return Flat(self)

    def fill(self, value: Any) -> None:
        self[...] = value

    def sum(self) -> Any:
        return sum(self.flat, as_compiled(self.dtype.type(0)))

    def min(self) -> Any:
        return min(self.flat)

    def max(self) -> Any:
        return max(self.flat)

    def __len__(self) -> int:
        return len(self._values)

    def __iter__(self) -> Iterator[Any]:
        return (self[i] for i in range(len(self)))

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise TypeError(
            f"That computes with a whole array, {self._memory.name}, and a kernel cannot make a new "
            "one for the result. Work on one element at a time, with an index for each axis."
        )

    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __truediv__ = _refuse
    __rtruediv__ = __pow__ = __matmul__ = __neg__ = __lt__ = __le__ = __gt__ = __ge__ = _refuse
    __floordiv__ = __mod__ = __abs__ = __eq__ = __ne__ = __array__ = __bool__ = _refuse

    def __array_ufunc__(self, ufunc: Any, _: str, *inputs: Any, out: Any = None) -> None:
        """Such as ``np.sin(x, out)``, which needs no new array."""
        if out is None:
            self._refuse()
        out[0][...] = ufunc(*map(_read_all, inputs))

    def _checked(self, key: Any, verb: str, site: Site) -> tuple[Any, bool]:
        """The key as integers and slices, and whether it lies inside. What does not is noted."""
        key = key if isinstance(key, tuple) else (key,)
        if len(key) > self.ndim or {*map(type, key)} != {int}:
            key = self._spelt_out(key)
        negative = []
        for axis, i in enumerate(key):
            if type(i) is slice:
                continue
            if not -self.shape[axis] <= i < self.shape[axis]:
                self._memory.strays.append(self._stray(key, verb, site))
                return key, False
            if i < 0:
                negative.append(axis)
            else:
                self._grid.counted_from_the_start.add((site, axis))
        for axis in negative:
            self._memory.negatives.setdefault((site, axis), []).append(self._stray(key, verb, site))
        return key, True

    def _spelt_out(self, key: tuple[Any, ...]) -> tuple[Any, ...]:
        dots = [place for place, each in enumerate(key) if each is ...][:1]
        missing = self.ndim - len(key) + len(dots)
        if missing < 0:
            raise IndexError(
                f"{self._memory.name} has shape {self.shape}, and got {len(key)} indices."
            )
        if dots:
            key = (*key[: dots[0]], *[slice(None)] * missing, *key[dots[0] + 1 :])
        try:
            return tuple(each if type(each) is slice else operator.index(each) for each in key)
        except TypeError:
            kinds = ", ".join(type(each).__name__ for each in key).replace("Watched", "array")
            raise TypeError(
                f"{self._memory.name} was indexed with ({kinds}), and a kernel takes only integers "
                "and slices. To divide integers, use //."
            ) from None

    def _stray(self, key: Any, verb: str, site: Site) -> Stray:
        self._grid.spend("accesses")
        access = Access(self._grid.who, verb, site.line, 0, self._memory)
        return Stray(access, key, self.shape, self._values is self._memory.values)

    def _pick(self, key: Any, verb: str, site: Site) -> tuple["Watched", Any]:
        """A view, and the index of one element in it or None for all of them."""
        if isinstance(key, str):
            view = self._view(self._values[key])
            return view, None if view.ndim else ()
        key, inside = self._checked(key, verb, site)
        if not inside:
            axes = zip(key, self.shape, strict=False)
            kept = [len(range(size)[i]) for i, size in axes if type(i) is slice]
            shape = (*kept, *self.shape[len(key) :])
            nowhere = np.broadcast_to(np.zeros((), self._values.dtype), shape)
            return self._view(nowhere, stray=True), None if shape else ()
        if len(key) == self.ndim and slice not in map(type, key):
            return self, key
        return self._view(self._values[key]), None

    def _note(self, index: Any, verb: str, site: Site) -> bool:
        """Record an access, and say whether there is anything to touch."""
        grid, address = self._grid, self._address
        order = grid.spend("accesses")
        if address is None:
            return False
        for i, size, stride in zip(index, self.shape, self._values.strides, strict=True):
            address += i % size * stride
        span = (address, address + self._values.itemsize)
        self._memory.history.append(Access(grid.who, verb, site.line, order, self._memory, span))
        return True

    def _read(self, index: Any, site: Site) -> Any:
        if self._values.dtype.names:  # Nothing is read until one of its fields is.
            return Record(self._view(self._values[(*index, ...)]))
        self._note(index, "reads", site)
        return as_compiled(self._values[index])

    def _write(self, index: Any, value: Any, site: Site, verb: str = "writes") -> None:
        if names := self._values.dtype.names:
            record = self._read(index, site)
            for name in names:
                record[name] = value[name]
        elif isinstance(value, Watched):
            value._refuse()
        elif self._note(index, verb, site):
            self._values[index] = cast(value, self._values.dtype.type)

    def __getitem__(self, key: Any) -> Any:
        site = self._grid.site()
        view, index = self._pick(key, "reads", site)
        return view if index is None else view._read(index, site)

    def __setitem__(self, key: Any, value: Any) -> None:
        site = self._grid.site()
        view, index = self._pick(key, "writes", site)
        if index is not None:
            view._write(index, value, site)
            return
        self._grid.afford("accesses", view.size)
        values = np.broadcast_to(_read_all(value), view.shape)
        for index in np.ndindex(view.shape):
            view._write(index, values[index], site)

    def _update(self, key: Any, change: Callable[[Any], Any]) -> Any:
        """Read, change and write one cell with no other thread in between. Give its old value."""
        site = self._grid.site()
        view, index = self._pick(key, "updates", site)
        if index is None:
            raise IndexError(
                f"An atomic changes one cell, and {self._memory.name} has shape {self.shape}. "
                "Give a tuple with an index for each axis."
            )
        old = as_compiled(view._values[index])
        view._write(index, change(old), site, "updates")
        return old


def _read_all(value: Any) -> Any:
    if not isinstance(value, Watched | Record):
        return value
    array = value if isinstance(value, Watched) else value._cell
    array._grid.afford("accesses", array.size)
    values, site = np.empty(array.shape, array.dtype), array._grid.site()
    for name in array.dtype.names or ():
        values[name] = _read_all(array._view(array._values[name]))
    if not array.dtype.names:
        for index in np.ndindex(array.shape):
            values[index] = array._read(index, site)
    return values


class Flat(Watched):
    """``x.flat``: one axis that runs through all the elements, row by row."""

    def __init__(self, array: Watched) -> None:
        super().__init__(array._memory, array._grid, array._values[...], array._address is None)
        self._array, self.shape, self.ndim = array, (array.size,), 1

    def __len__(self) -> int:
        return self.size

    def _pick(self, key: Any, verb: str, site: Site) -> tuple[Watched, Any]:
        (offset,), inside = self._checked(operator.index(key), verb, site)
        if not inside:
            return self._view(np.zeros((), self.dtype), stray=True), ()
        return self._array, tuple(map(int, np.unravel_index(offset % self.size, self._array.shape)))


class Record:
    """An element of a record array. ``r.mass`` and ``r["mass"]`` touch that field alone."""

    _cell: Watched

    def __init__(self, cell: Watched) -> None:
        vars(self)["_cell"] = cell

    def _field(self, field: str | int) -> str:
        names = self._cell.dtype.names
        if isinstance(field, str) and field not in names:
            raise AttributeError(f"{self._cell._memory.name} has no field {field}, only {names}.")
        return field if isinstance(field, str) else names[field]

    def __getitem__(self, field: str | int) -> Any:
        return self._cell[self._field(field)]

    def __setitem__(self, field: str | int, value: Any) -> None:
        self._cell[self._field(field)] = value

    __getattr__, __setattr__ = __getitem__, __setitem__
