"""Datasets, and the well-known ones, read from where torchtext would have unpacked them."""

import glob
import os
from collections.abc import Sequence
from contextlib import closing
from itertools import zip_longest
from typing import Any

from tensorlab._text import datasets, tabular
from tensorlab._text.examples import Example
from tensorlab._text.keys import interleave_keys
from tensorlab._text.lines import fault, read_lines
from tensorlab.compat.torchtext._fields import PUBLIC, Field
from tensorlab.compat.torchtext._iterators import BucketIterator

WELL_KNOWN = "tensorlab.compat.torchtext.datasets"


class Dataset(datasets.Dataset):
    """``tensorlab.text.Dataset``. A subclass with ``urls`` has its files in ``root/name/dirname``."""

    __module__ = PUBLIC

    @classmethod
    def download(cls: Any, root: Any, check: Any = None) -> str:
        """The folder of this dataset's files. If they are absent, it says where to get them."""
        top = os.path.join(os.path.expanduser(root), cls.name)
        folder = os.path.join(top, cls.dirname)
        if not os.path.isdir(check or folder):
            urls = (url if isinstance(url, str) else url[0] for url in cls.urls)
            raise FileNotFoundError(
                f"{cls.__name__} is not at {os.path.abspath(folder)}. Nothing is downloaded: "
                f"fetch {' and '.join(urls)}, and unpack into {top}."
            )
        return folder

    @classmethod
    def splits(
        cls,
        path: Any = None,
        root: Any = ".data",
        train: Any = None,
        validation: Any = None,
        test: Any = None,
        **kwargs: Any,
    ) -> tuple[Any, ...]:
        """A dataset for each file named, in the order train, validation, test."""
        if path is None and hasattr(cls, "urls"):
            path = cls.download(root)
        return super().splits(path, root, train, validation, test, **kwargs)

    def _part(self, examples: list[Any]) -> "Dataset":
        return Dataset(examples, self.fields)


class TabularDataset(tabular.TabularDataset, Dataset):
    """``tensorlab.text.TabularDataset``: a "csv", "tsv" or "json" file."""

    __module__ = PUBLIC


class _Labelled(Dataset):
    """Texts with a class each, for training and for testing."""

    @staticmethod
    def sort_key(ex: Any) -> int:
        return len(ex.text)

    def _fill(self, rows: Any, text_field: Any, label_field: Any, options: Any) -> None:
        fields = [("text", text_field), ("label", label_field)]
        super().__init__([Example.fromlist(row, fields) for row in rows], fields, **options)

    @classmethod
    def iters(
        cls,
        batch_size: int = 32,
        device: Any = 0,
        root: Any = ".data",
        vectors: Any = None,
        **kwargs: Any,
    ) -> tuple[Any, ...]:
        """Iterators for training and testing, with default fields."""
        text, label = Field(), Field(sequential=False)
        parts = cls.splits(text, label, root=root, **kwargs)  # type: ignore[misc]
        text.build_vocab(parts[0], vectors=vectors)
        label.build_vocab(parts[0])
        return BucketIterator.splits(parts, batch_size=batch_size, device=device)


class IMDB(_Labelled):
    """Film reviews (Maas and others, 2011), labelled "pos" or "neg", in ``.data/imdb/aclImdb``."""

    __module__ = WELL_KNOWN
    urls = ("https://ai.stanford.edu/~amaas/data/sentiment/aclImdb_v1.tar.gz",)
    name, dirname = "imdb", "aclImdb"

    def __init__(self, path: Any, text_field: Any, label_field: Any, **kwargs: Any) -> None:
        # In the folder's own order, as torchtext has them, so that a seeded split is the same.
        rows = [
            (_first_line(file), label)
            for label in ("pos", "neg")
            for file in glob.glob(os.path.join(glob.escape(os.fspath(path)), label, "*.txt"))
        ]
        if not rows:
            raise FileNotFoundError(
                f"{os.path.abspath(path)} has no reviews. Each is a .txt file in its folder pos or "
                f"neg, as in {self.urls[0]}."
            )
        self._fill(rows, text_field, label_field, kwargs)

    @classmethod
    def splits(  # type: ignore[override]
        cls,
        text_field: Any,
        label_field: Any,
        root: Any = ".data",
        train: Any = "train",
        test: Any = "test",
        **kwargs: Any,
    ) -> tuple[Any, ...]:
        """The reviews for training, and those for testing."""
        kwargs.update(text_field=text_field, label_field=label_field)
        return super().splits(root=root, train=train, test=test, **kwargs)


def _first_line(path: str) -> str:
    lines: Any = read_lines(path, "utf-8")
    with closing(lines):
        return next(lines, "")


class TREC(_Labelled):
    """Questions (Li and Roth, 2002), labelled by the kind of answer, in ``.data/trec``."""

    __module__ = WELL_KNOWN
    urls = tuple(
        f"https://cogcomp.seas.upenn.edu/Data/QA/QC/{name}.label"
        for name in ("train_5500", "TREC_10")
    )
    name, dirname = "trec", ""

    def __init__(
        self,
        path: Any,
        text_field: Any,
        label_field: Any,
        fine_grained: bool = False,
        **kwargs: Any,
    ) -> None:
        # The published file is ASCII, but for one stray byte where a space should be.
        lines = (line.replace("\xf0", " ") for line in read_lines(path, "latin-1") if line.strip())
        parts = (line.partition(" ") for line in lines)
        rows = [(text, kind if fine_grained else kind.partition(":")[0]) for kind, _, text in parts]
        self._fill(rows, text_field, label_field, kwargs)

    @classmethod
    def splits(  # type: ignore[override]
        cls,
        text_field: Any,
        label_field: Any,
        root: Any = ".data",
        train: Any = "train_5500.label",
        test: Any = "TREC_10.label",
        **kwargs: Any,
    ) -> tuple[Any, ...]:
        """The questions for training, and those for testing."""
        kwargs.update(text_field=text_field, label_field=label_field)
        return super().splits(root=root, train=train, test=test, **kwargs)


class TranslationDataset(Dataset):
    """Pairs ``src`` and ``trg``, from the lines of two files: ``path`` with each of ``exts``."""

    __module__ = WELL_KNOWN

    @staticmethod
    def sort_key(ex: Any) -> Any:
        return interleave_keys(len(ex.src), len(ex.trg))

    def __init__(self, path: Any, exts: Sequence[str], fields: Any, **kwargs: Any) -> None:
        if not isinstance(fields[0], tuple | list):
            fields = list(zip(("src", "trg"), fields, strict=True))
        files = [os.fspath(path) + ending for ending in exts]
        lines = [map(str.strip, read_lines(file, "utf-8")) for file in files]
        examples = []
        for number, pair in enumerate(zip_longest(*lines), 1):
            if all(pair):
                examples.append(Example.fromlist(pair, fields))
            elif None in pair and any(pair):
                message = "this file ends before the other. Each line needs its translation."
                raise fault(files[pair.index(None)], number, message)
        super().__init__(examples, fields, **kwargs)

    @classmethod
    def splits(  # type: ignore[override]
        cls,
        exts: Sequence[str],
        fields: Any,
        path: Any = None,
        root: Any = ".data",
        train: Any = "train",
        validation: Any = "val",
        test: Any = "test",
        **kwargs: Any,
    ) -> tuple[Any, ...]:
        """The pairs for training, validation and testing."""
        return super().splits(
            path, root, train, validation, test, exts=exts, fields=fields, **kwargs
        )


class Multi30k(TranslationDataset):
    """Captions in English and German (Elliott and others, 2016), in ``.data/multi30k``."""

    __module__ = WELL_KNOWN
    urls = ("the files of data/task1/raw in https://github.com/multi30k/dataset",)
    name, dirname = "multi30k", ""

    @classmethod
    def splits(  # type: ignore[override]
        cls,
        exts: Sequence[str],
        fields: Any,
        root: Any = ".data",
        train: Any = "train",
        validation: Any = "val",
        test: Any = "test2016",
        **kwargs: Any,
    ) -> tuple[Any, ...]:
        """The pairs for training, validation and testing."""
        path = kwargs.pop("path", None)
        return super().splits(exts, fields, path, root, train, validation, test, **kwargs)


class LanguageModelingDataset(Dataset):
    """A whole file as one example, ``text``, for a ``BPTTIterator``."""

    __module__ = WELL_KNOWN

    def __init__(
        self,
        path: Any,
        text_field: Any,
        newline_eos: bool = True,
        encoding: str = "utf-8",
        **kwargs: Any,
    ) -> None:
        fields, end = [("text", text_field)], ["<eos>"] if newline_eos else []
        lines = map(text_field.preprocess, read_lines(path, encoding))
        tokens = [token for line in lines for token in (*line, *end)]
        super().__init__([Example.fromlist([tokens], fields)], fields, **kwargs)
