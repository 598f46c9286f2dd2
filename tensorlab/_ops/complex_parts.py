"""Making complex numbers, and taking them apart."""

from typing import Any

from tensorlab._core.op import applies, composed_of
from tensorlab._ops import constants
from tensorlab._primitives.arithmetic import COMPLEX, CONJUGATE, IMAG
from tensorlab._primitives.constants import CAST
from tensorlab._tensor.tensor import Tensor, apply, convert


def _numbers(op: str, value: Any) -> Tensor:
    x = convert(value)
    if not x._dtype.is_numeric:
        raise TypeError(f"{op} takes numbers, and got {x._dtype.name}. Convert them first.")
    return x


@applies(COMPLEX)
def complex(real: Any, imag: Any, name: str | None = None) -> Tensor:
    """``real + imag * 1j``, with broadcasting: complex64 from float32, complex128 from float64.

    >>> print(tl.complex([1.0, 2.0], 3.0))
    tl.Tensor([1.+3.j 2.+3.j], shape=(2,), dtype=complex64)
    """
    return apply(COMPLEX, (convert(real), convert(imag)), name)


@composed_of(CAST)
def real(input: Any, name: str | None = None) -> Tensor:
    """The real part. A real tensor is its own.

    >>> print(tl.math.real([1 + 2j]))
    tl.Tensor([1.], shape=(1,), dtype=float64)
    """
    x = _numbers("real", input)
    return constants.cast(x, x._dtype.real_dtype, name or "Real")


@applies(IMAG)
def imag(input: Any, name: str | None = None) -> Tensor:
    """The imaginary part, which for a real tensor is zeros.

    >>> print(tl.math.imag([1 + 2j]))
    tl.Tensor([2.], shape=(1,), dtype=float64)
    """
    x = convert(input)
    return apply(IMAG, (x,), name) if x._dtype.is_complex else constants.zeros_like(x, name=name)


@composed_of(CONJUGATE)
def conj(x: Any, name: str | None = None) -> Tensor:
    """The conjugate, whose imaginary part has the other sign. A real tensor is its own.

    >>> print(tl.math.conj([1 + 2j]))
    tl.Tensor([1.-2.j], shape=(1,), dtype=complex128)
    """
    x = _numbers("conj", x)
    return apply(CONJUGATE, (x,), name) if x._dtype.is_complex else x
