"""Fields that give PyTorch's tensors."""

from collections.abc import Callable
from typing import Any

from tensorlab._text import fields
from tensorlab.compat.torchtext import _tensors
from tensorlab.compat.torchtext._vectors import Vocab

PUBLIC = "tensorlab.compat.torchtext.data"


class Field(fields.Field):
    """``tensorlab.text.Field``, with PyTorch's tensors, dtypes and devices."""

    __module__ = PUBLIC
    vocab_cls = Vocab
    _dtype_of = staticmethod(_tensors.dtype_of)
    _tensor_maker = staticmethod(_tensors.tensor_maker)


class LabelField(fields.LabelField, Field):
    """``tensorlab.text.LabelField``, with PyTorch's tensors."""

    __module__ = PUBLIC


class Pipeline:
    """Functions applied in turn to a token, or to each of a list, for a field's ``preprocessing``."""

    __module__ = PUBLIC

    def __init__(self, convert_token: Callable[..., Any] | None = None) -> None:
        if convert_token is not None and not callable(convert_token):
            raise ValueError(f"A Pipeline takes a function or None, and got {convert_token!r}.")
        self.convert_token = convert_token or self.identity
        self.pipes = [self]

    @staticmethod
    def identity(x: Any) -> Any:
        return x

    def call(self, x: Any, *args: Any) -> Any:
        """Apply this pipeline's own function alone."""
        if isinstance(x, list):
            return [self.convert_token(token, *args) for token in x]
        return self.convert_token(x, *args)

    def __call__(self, x: Any, *args: Any) -> Any:
        for pipe in self.pipes:
            x = pipe.call(x, *args)
        return x

    def add_before(self, pipeline: Any) -> "Pipeline":
        self.pipes = _pipes_of(pipeline) + self.pipes
        return self

    def add_after(self, pipeline: Any) -> "Pipeline":
        self.pipes = self.pipes + _pipes_of(pipeline)
        return self


def _pipes_of(pipeline: Any) -> list[Pipeline]:
    return (pipeline if isinstance(pipeline, Pipeline) else Pipeline(pipeline)).pipes
