"""The error of a checkpoint that cannot be read."""

from tensorlab._core.errors import _CodedError


class DataLossError(_CodedError):
    """A file is damaged, or is in a format that cannot be read."""

    __module__ = "tensorlab.errors"
    _code = 15
