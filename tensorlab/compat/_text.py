"""Text as ``str`` or as ``bytes``, whichever it came as. String tensors hold bytes."""

from typing import Any


def _checked(function: str, value: Any) -> Any:
    if not isinstance(value, bytes | bytearray | str):
        raise TypeError(
            f"{function} takes bytes or str, and got {type(value).__name__}. "
            "For a string tensor, pass its .numpy()."
        )
    return value


def as_str(bytes_or_text: Any, encoding: str = "utf-8") -> str:
    """The text as ``str``.

    >>> tl.compat.as_str(b"word")
    'word'
    """
    value = _checked("as_str", bytes_or_text)
    return value if isinstance(value, str) else value.decode(encoding)


as_text = as_str


def as_bytes(bytes_or_text: Any, encoding: str = "utf-8") -> bytes:
    """The text as ``bytes``.

    >>> tl.compat.as_bytes("word")
    b'word'
    """
    value = _checked("as_bytes", bytes_or_text)
    return value.encode(encoding) if isinstance(value, str) else bytes(value)
