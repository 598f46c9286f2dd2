"""Tokenisers by name."""

import pickle
import sys
from types import SimpleNamespace

import pytest

from tensorlab import text
from tensorlab.compat.torchtext import data


def test_basic_english_survives_pickling():
    field = pickle.loads(pickle.dumps(text.Field(tokenize="basic_english")))
    assert field.preprocess('"No";<br />it\'s DULL!') == ["no", "it", "'", "s", "dull", "!"]


@pytest.mark.parametrize(("language", "way"), [("en", "blank"), ("de_core_news_sm", "load")])
def test_spacy_is_asked_for_a_language_or_a_model(monkeypatch, language, way):
    def pipeline(name):
        return SimpleNamespace(
            tokenizer=lambda line: [SimpleNamespace(text=t) for t in (name, line)]
        )

    monkeypatch.setitem(sys.modules, "spacy", SimpleNamespace(**{way: pipeline}))
    field = text.Field(tokenize="spacy", tokenizer_language=language)
    assert pickle.loads(pickle.dumps(field)).preprocess("hi") == [language, "hi"]


@pytest.mark.parametrize(
    ("package", "make"), [("spacy", lambda: text.Field(tokenize="spacy")), ("torch", data.Field)]
)
def test_a_missing_package_is_named(monkeypatch, package, make):
    monkeypatch.setitem(sys.modules, package, None)
    with pytest.raises(ImportError, match=f"pip install {package}"):
        make()
