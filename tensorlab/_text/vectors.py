"""Word vectors from a local text file."""

import os
import sys
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from tensorlab._core.arrays import to_array
from tensorlab._core.dtypes import float32
from tensorlab._kernels import Array
from tensorlab._tensor.tensor import Tensor, wrap
from tensorlab._text.pickling import Versioned
from tensorlab._text.vector_files import read_vectors


class Vectors(Versioned):
    """Word vectors from a GloVe or word2vec text file, which may be gzipped.

    The file is ``name``, or ``name`` in the folder ``cache``. Nothing is downloaded from ``url``
    and nothing is written. ``unk_init(zeros)`` gives the vector of a word that the file lacks.
    Reading stops after ``max_vectors``.

    >>> import pathlib, tempfile
    >>> from tensorlab import text
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = pathlib.Path(folder, "tiny.txt").write_text("cat 1 2\\ndog 3 4\\n")
    ...     vectors = text.Vectors("tiny.txt", folder)
    >>> vectors.get_vecs_by_tokens(["dog", "emu"]).numpy().tolist()
    [[3.0, 4.0], [0.0, 0.0]]
    """

    __module__ = "tensorlab.text"
    _tensor: Any = staticmethod(wrap)  # A subclass replaces it to give another library's tensors.

    def __init__(
        self,
        name: Any,
        cache: Any = None,
        url: str | None = None,
        unk_init: Callable[[Any], Any] | None = None,
        max_vectors: int | None = None,
        *,
        encoding: str = "utf-8",
    ) -> None:
        if max_vectors is not None and max_vectors < 0:
            raise ValueError(f"max_vectors is {max_vectors}. Give a count, or None for them all.")
        path = _find(name, ".vector_cache" if cache is None else cache, url)
        self.itos, table = read_vectors(path, encoding, max_vectors or None)
        self.stoi = {token: i for i, token in enumerate(self.itos)}
        self.vectors = self._tensor(table)
        self.dim = table.shape[1]
        self.unk_init = unk_init

    def __getitem__(self, token: str) -> Tensor:
        return self._tensor(self._table([token])[0])

    def __contains__(self, token: str) -> bool:
        return token in self.stoi

    def __iter__(self) -> Iterator[str]:
        return iter(self.itos)

    def __len__(self) -> int:
        return len(self.itos)

    def get_vecs_by_tokens(self, tokens: Any, lower_case_backup: bool = False) -> Tensor:
        """The vector of a token, or a row for each of a list. Lower case can be the second try."""
        many = tokens if isinstance(tokens, list) else [tokens]
        if lower_case_backup:
            many = [token if token in self.stoi else token.lower() for token in many]
        table = self._table(many)
        return self._tensor(table if isinstance(tokens, list) else table[0])

    def _table(self, tokens: list[Any], unk_init: Any = None) -> Array:
        unk_init = unk_init or self.unk_init
        return table_for(tokens, self.stoi, self.vectors, self.dim, unk_init, self._tensor)


def table_for(
    tokens: list[Any], stoi: Any, vectors: Any, dim: int, unk_init: Any, tensor: Any
) -> Array:
    """A row for each token: ``vectors[stoi[token]]``, or else zeros passed through ``unk_init``."""
    if isinstance(vectors, Tensor):
        vectors = np.asarray(vectors)
    table = np.zeros((len(tokens), dim), np.float32)
    for row, token in zip(table, tokens, strict=True):
        at = stoi.get(token)
        if at is not None:
            row[:] = np.asarray(vectors[at])
        elif unk_init is not None:
            row[:] = to_array(unk_init(_zeros_for(unk_init, dim, tensor)), float32)
    return table


def _zeros_for(unk_init: Any, dim: int, tensor: Any) -> Any:
    """One of PyTorch's own functions, such as torch.Tensor.normal_, needs one of its tensors."""
    home = getattr(getattr(unk_init, "__objclass__", unk_init), "__module__", None) or ""
    if home.partition(".")[0] == "torch":
        return sys.modules["torch"].zeros(dim)
    return tensor(np.zeros(dim, np.float32))


def _find(name: Any, cache: Any, url: str | None) -> str:
    places = [os.path.expanduser(name), os.path.expanduser(os.path.join(cache, name))]
    for path in places:
        if os.path.isfile(path):
            return path
    raise FileNotFoundError(
        f"There are no vectors at {' or '.join(dict.fromkeys(places))}. Nothing is downloaded: "
        f"fetch the text file{f' from {url}' if url else ''} yourself, and pass its path."
    )
