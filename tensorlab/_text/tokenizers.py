"""Tokenisers that are asked for by name."""

import re
from collections.abc import Callable
from importlib import import_module
from typing import Any


class Named:
    """One of them. It pickles as its name and language."""

    def __init__(self, name: str, language: str) -> None:
        self.name, self.language = name, language
        self._split = _spacy(language) if name == "spacy" else _basic_english

    def __call__(self, line: str) -> list[str]:
        return self._split(line)

    def __reduce__(self) -> tuple[Any, ...]:
        return get_tokenizer, (self.name, self.language)


def get_tokenizer(tokenizer: Any, language: str = "en") -> Callable[[str], Any]:
    """A function from text to tokens: for ``None`` (whitespace), "basic_english" or "spacy".

    For spaCy, ``language`` is an installed model, or a code such as "en" for that language's rules.

    >>> from tensorlab.compat.torchtext import data
    >>> data.get_tokenizer("basic_english")("It's (nearly) fine.")
    ['it', "'", 's', '(', 'nearly', ')', 'fine', '.']
    """
    if tokenizer is None or callable(tokenizer):
        return str.split if tokenizer is None else tokenizer
    if tokenizer not in ("basic_english", "spacy"):
        raise ValueError(
            f'The tokeniser {tokenizer!r} is not "basic_english" or "spacy". Pass a function from '
            "text to tokens, as in tokenize=lambda line: [t.text for t in nlp(line)]."
        )
    if tokenizer == "basic_english" and language != "en":
        raise ValueError(f'"basic_english" is for the language "en", and got {language!r}.')
    return Named(tokenizer, language)


# Pickles name its public home.
get_tokenizer.__module__ = "tensorlab.compat.torchtext.data"


def _basic_english(line: str) -> list[str]:
    line = line.lower().replace('"', "").replace("<br />", " ")
    return re.findall(r"['.,()!?]|[^\s'.,()!?;:]+", line)


def _spacy(language: str) -> Callable[[str], list[str]]:
    try:
        spacy = import_module("spacy")
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            'tokenize="spacy" needs spaCy: pip install spacy. Or pass "basic_english", or a function.',
            name=error.name,
        ) from error
    # spaCy 3 dropped "en" as a name for a model. The rules for tokens need none.
    tokenizer = (spacy.blank if len(language) <= 3 else spacy.load)(language).tokenizer
    return lambda line: [token.text for token in tokenizer(line)]
