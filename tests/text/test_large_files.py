"""Input past a limit is refused before the rest is read, and no file is read over and over."""

import gzip
import json
import tracemalloc

import pytest

from tensorlab import text
from tensorlab._text import lines, records, rows, tables, vector_files
from tests.text.reading import BY_NAME, refused

LIMIT = 2**16


@pytest.fixture(autouse=True)
def small_limits(monkeypatch):
    for module in (lines, records, rows, tables, vector_files):
        for name, value in ("LONGEST_LINE", LIMIT), ("LONGEST_FIELD", LIMIT // 4):
            if hasattr(module, name):
                monkeypatch.setattr(module, name, value)


@pytest.mark.parametrize(
    ("format", "start", "repeated"),
    [
        ("csv", "text,label\n", "x"),
        ("csv", "text,label\n", "x,"),
        ("csv", 'text,label\n"', "x\n"),
        ("csv", "text,label\n", "x" * (LIMIT // 2) + ",1\n"),
        ("tsv", "text\tlabel\n", "x"),
        ("tsv", 'text\tlabel\n"', "x" * 99 + "\n"),
        ("json", '\n{"text": "', "x"),
        ("json", '\n[{"text": "', "x"),
        ("json", '[\n{"text": [', '"x",\n'),
        ("vectors", "a 1\nb", " 1"),
    ],
    ids=lambda value: value[:12],
)
@pytest.mark.parametrize("name", ["data.txt", "data.txt.gz"])
def test_an_endless_row_is_refused_in_little_memory(tmp_path, name, format, start, repeated):
    content = (start + repeated * (100 * LIMIT // len(repeated))).encode()
    path = tmp_path / name
    path.write_bytes(gzip.compress(content, 1) if name.endswith("gz") else content)
    fields = {"text": ("text", text.Field())}
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match=r"line 2: .*(longer than|1 cell)"):
            text.Vectors(path) if format == "vectors" else text.TabularDataset(path, format, fields)
        assert tracemalloc.get_traced_memory()[1] < len(content) / 2
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("indent", [None, 1])
def test_a_json_array_may_be_longer_than_any_line(read, indent):
    many = [{"text": f"好 {'x' * (n % 50)}", "label": n, "ok": True} for n in range(6000)]
    content = json.dumps(many, indent=indent)
    assert len(content) > 4 * LIMIT
    assert read(content, "json", BY_NAME) == [(r["text"].split(), r["label"]) for r in many]
    with refused(content.count("\n", 0, content.index("5999")) + 1, "not JSON"):
        read(content.replace("5999", "oops"), "json", BY_NAME)


@pytest.mark.filterwarnings("ignore:.*closes on a later line")
@pytest.mark.parametrize("line", ['"a\t1\n', 'a"\t"b\n', '1\t"""a\n'])
def test_the_search_for_a_closing_quote_does_not_start_over_at_each_line(read, monkeypatch, line):
    quoted_row, looked_at = rows.Layout._quoted_row, []

    def counting(*arguments):
        found = quoted_row(*arguments)
        looked_at.append(len(found[1]))
        return found

    monkeypatch.setattr(rows.Layout, "_quoted_row", counting)
    assert len(read(line * 1000, "tsv")) == 1000
    assert 0 < sum(looked_at) < 5 * 1000
