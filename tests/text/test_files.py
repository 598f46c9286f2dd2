"""Files as people save them: each reads like the clean one, or fails with its name and line."""

import csv
import gzip
import io
import json
import sys
import warnings

import pytest
from hypothesis import given
from hypothesis import strategies as st

import tensorlab as tl
from tensorlab import text
from tensorlab._text import lines, records
from tests.text.reading import BY_NAME, refused, warned

CLEAN = [(["good", "film"], "pos"), (["café,", "no"], "neg")]
pytestmark = pytest.mark.filterwarnings("error::UserWarning")

SAVED_FORMS = {
    "clean": 'text,label\ngood film,pos\n"café, no",neg\n',
    "byte-order mark": '\ufefftext,label\ngood film,pos\n"café, no",neg\n',
    "CRLF": 'text,label\r\ngood film,pos\r\n"café, no",neg\r\n',
    "no last newline": 'text,label\ngood film,pos\n"café, no",neg',
    "blank rows": '\ntext,label\n\ngood film,pos\n,\n  \n"café, no",neg\n,,,\n\n',
    "header's case and spaces": 'Text , LABEL\ngood film,pos\n"café, no",neg\n',
    "title": 'Film reviews\n\ntext,label\ngood film,pos\n"café, no",neg\n',
    "padded title": 'Reviews,\nSaved today,\n,\ntext,label\ngood film,pos\n"café, no",neg\n',
    "title with commas": 'Reviews, all, 2024\ntext,label\ngood film,pos\n"café, no",neg\n',
    "title above semicolons": "Reviews, 2024;\ntext;label\ngood film;pos\ncafé, no;neg\n",
    "two byte-order marks": '\ufeff\ufefftext,label\ngood film,pos\n"café, no",neg\n',
    "CR": 'text,label\rgood film,pos\r"café, no",neg\r',
    "csv.writer on Windows": 'text,label\r\r\ngood film,pos\r\r\n"café, no",neg\r\r\n',
    "semicolons": "text;label\ngood film;pos\n;\ncafé, no;neg\n",
    "tabs": "text\tlabel\ngood film\tpos\ncafé, no\tneg\n",
    "separator line": "sep=;\ntext;label\ngood film;pos\ncafé, no;neg\n",
    "all quoted": '"text","label"\n"good film","pos"\n"café, no","neg"\n',
    "space after commas": 'text, label\ngood film, pos\n"café, no", "neg"\n',
    "empty last column": 'text,label,\ngood film,pos,\n"café, no",neg,\n',
    "spaces round labels": 'text,label\ngood film, pos\n"café, no",neg \n',
}


@pytest.mark.parametrize("form", SAVED_FORMS)
def test_a_saved_form_reads_like_the_clean_file(read, form):
    assert read(SAVED_FORMS[form], fields=BY_NAME) == CLEAN
    assert read(SAVED_FORMS[form], skip_header=True) == CLEAN


def test_a_title_above_a_header_of_other_names_is_skipped_with_a_warning(read):
    with pytest.warns(UserWarning, match=r"line 2: taking \['Review', 'Mood'\] as the header"):
        assert read('Films,\nReview,Mood\ngood film,pos\n"café, no",neg', skip_header=True) == CLEAN


def test_a_header_that_is_read_as_data_gets_a_warning(read):
    with pytest.warns(UserWarning, match="skip_header=True"):
        assert len(read(SAVED_FORMS["clean"])) == 3


def test_a_header_in_another_order_than_a_list_of_fields_gets_a_warning(read):
    with pytest.warns(UserWarning, match="give fields as a dict") as caught:
        assert read("label,text\na,b\n", skip_header=True) == [(["a"], "b")]
    assert caught[0].filename.endswith("conftest.py")  # Where the dataset is made.
    with warned(1, "give fields as a dict"):
        assert read("label,review\na,b\n", skip_header=True) == [(["a"], "b")]


def test_a_spreadsheets_way_with_names_and_whole_numbers_is_understood(read):
    fields = {"row_id": ("id", text.Field(sequential=False, use_vocab=False))}
    assert read("Row Id\n3.0\n", fields=fields) == [("3.0",)]
    assert fields["row_id"][1].process(["3.0"]).numpy().tolist() == [3]


def test_semicolons_without_a_header_are_named(read):
    content = "good film;pos\ncafé, no;neg\n"
    with refused(1, "semicolons", "'delimiter': ';'"):
        read(content)
    assert read(content, csv_reader_params={"delimiter": ";"}) == CLEAN


def test_a_missing_or_repeated_column_is_named(read):
    with refused(2, "no column is named 'label'", "'text', 'mood'"):
        read("Title\ntext,mood\na,b\n", fields=BY_NAME)
    with refused(1, "2 columns are named 'label'"):
        read("text,label,label\na,b,c\n", fields=BY_NAME)
    assert read("Label,text,label\na,b,c\n", fields=BY_NAME) == [(["b"], "c")]


def test_in_tsv_a_line_is_a_row_and_a_stray_quote_is_kept(read):
    assert read('"hi\t1\nyo\t0\n', "tsv") == [(['"hi'], "1"), (["yo"], "0")]


@pytest.mark.parametrize(
    ("cell", "value"),
    [('"a"', "a"), ('"a""b"', 'a"b'), ('"a","b"', '"a","b"'), ('"a"b', '"a"b'), ('"', '"')],
)
def test_a_tsv_cell_is_unquoted_only_when_all_of_it_is_quoted(read, cell, value):
    assert read(f"{cell}\t1\n", "TSV") == [([value], "1")]


RAW = [("text", text.RawField()), ("label", text.RawField())]


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        ('"two\nlines"\t1\n"a\tb"\t0\n', [("two\nlines", "1"), ("a\tb", "0")]),
        ('1\t"a\n\n""b""\n"\n0\tc', [("1", 'a\n\n"b"\n'), ("0", "c")]),
        ('"a\tb"\t\n', [("a\tb", "")]),
        ('"hi\t1\n"a\nb"\t0\n', [('"hi', "1"), ("a\nb", "0")]),
    ],
)
def test_only_a_tsv_line_of_the_wrong_width_may_hold_a_quoted_tab_or_break(read, content, rows):
    assert read(content, "tsv", RAW) == rows
    assert read(f"text\tlabel\n{content}", "tsv", {pair[0]: pair for pair in RAW}) == rows


@pytest.mark.parametrize(
    ("content", "line"), [('"hi\t1\nshort\nyo"\t0\n', 2), ('"a\nb"\t1\n"c\nd\t0\n', 3)]
)
def test_stray_quotes_in_tsv_hide_no_short_row(read, content, line):
    with refused(line, "1 cell"), warnings.catch_warnings(action="ignore"):
        read(content, "tsv")


def test_tsv_quotes_that_may_not_be_text_get_a_warning(read):
    with warned(2, "closes on a later line", "QUOTE_MINIMAL"):
        assert read('a\n"b\nc"\n', "tsv", RAW[:1]) == [("a",), ('"b',), ('c"',)]
    with warned(1, "closes on a later line"):
        assert read('"hi\t1\nyo"\t0\n', "tsv", RAW) == [('"hi', "1"), ('yo"', "0")]
    from_r = '"say \\"hi\\""\t1\n'
    with warned(1, "escapechar"):
        read(from_r, "tsv")
    with refused(1, "escapechar"):
        read(from_r.replace("\t", ","))
    assert read(from_r, "tsv", RAW, csv_reader_params={"escapechar": "\\"}) == [('say "hi"', "1")]


def test_spaces_before_quoted_cells_need_no_header(read):
    assert read('good film, "pos"\n"café, no", "neg"\n') == CLEAN


def test_an_empty_label_gets_one_warning(read):
    with warned(2, "'label' is empty") as caught:
        assert len(read("a,1\nb,\nTotal, \n")) == 3
    assert len(caught) == 1


def test_csv_reader_params_override_the_tsv_rule(read):
    minimal, none = ({"quoting": each} for each in (csv.QUOTE_MINIMAL, csv.QUOTE_NONE))
    assert read('"a\nb"\t1\n', "tsv", csv_reader_params=minimal) == [(["a", "b"], "1")]
    assert read('"a"\t1\n', "tsv", csv_reader_params=none) == [(['"a"'], "1")]


def test_a_quoted_line_break_stays_in_one_csv_row(read):
    assert read('"a\nb",1', fields=RAW) == read('"a\r\nb",1\r\n', fields=RAW) == [("a\nb", "1")]


@pytest.mark.parametrize("rest", ["c,3\nd,4\n", 'c,3\n"d",4\n', ""])
def test_a_quote_that_never_closes_swallows_no_rows(read, rest):
    with refused(2, "quote"):
        read('a,1\n"b,2\n' + rest)


@pytest.mark.parametrize(
    ("content", "line", "count"),
    [
        ("a,1\nb\nc,3\n", 2, "1 cell"),
        ("a,1\n\nb,c,2\n", 3, "3 cells"),
        ("a,1\nb,c,\n", 2, "3 cells"),
    ],
)
@pytest.mark.parametrize("format", ["csv", "tsv"])
def test_a_short_or_long_row_gives_its_line_and_both_counts(read, format, content, line, count):
    separator = "," if format == "csv" else "\t"
    content = content.replace(",", separator)
    with refused(line, count, "2"):
        read(content, format)
    with refused(line + 1, count, "the header has 2"):
        read(f"text{separator}label\n{content}", format, BY_NAME)


def _one_long_field(format, length):
    word = "x" * length
    if format == "json":
        return json.dumps({"text": word, "label": "1"})
    return f"text,label\n{word},1\n".replace(",", "," if format == "csv" else "\t")


@pytest.mark.parametrize("format", ["csv", "tsv", "json"])
def test_a_long_field_loads_whole_up_to_the_limit(read, format):
    before = csv.field_size_limit()
    assert read(_one_long_field(format, 200_000), format, BY_NAME) == [(["x" * 200_000], "1")]
    with refused(1 if format == "json" else 2, "longer than 16,777,216"):
        read(_one_long_field(format, lines.LONGEST_FIELD + 1), format, BY_NAME)
    assert csv.field_size_limit() == before


@pytest.mark.parametrize(("encoding", "line"), [("cp1252", 3), ("utf-16", 1), ("utf-16-le", 1)])
def test_another_encoding_needs_naming(read, encoding, line):
    content = SAVED_FORMS["clean"].encode(encoding)
    with refused(line, "encoding="):
        read(content, fields=BY_NAME)
    assert read(content, fields=BY_NAME, encoding=encoding) == CLEAN


@pytest.mark.parametrize("encoding", ["utf-16-le", "gb18030"])
def test_a_byte_order_mark_is_no_part_of_the_first_cell_in_any_encoding(read, encoding):
    assert read("\ufeffa,1\n".encode(encoding), encoding=encoding) == [(["a"], "1")]


def test_a_gzipped_file_reads_and_a_cut_one_is_named(read):
    packed = gzip.compress(SAVED_FORMS["clean"].encode())
    assert read(packed, fields=BY_NAME, name="data.gz") == CLEAN
    with pytest.raises(ValueError, match=r"data\.gz, line \d: .*gzip"):
        read(packed[:-12], fields=BY_NAME, name="data.gz")


def test_an_empty_file_has_no_examples_and_no_header(read):
    assert read("") == read("\n", skip_header=True) == read("[ ]", "json", BY_NAME) == []
    with refused(1, "no header"):
        read("", fields=BY_NAME)


@given(
    st.lists(st.tuples(*[st.text('a"\n,; 好', min_size=1).filter(str.strip)] * 2), max_size=5),
    st.sampled_from([("csv", ","), ("tsv", "\t")]),
)
def test_what_the_csv_module_writes_comes_back(tmp_path_factory, rows, kind):
    format, separator = kind
    written = io.StringIO()
    csv.writer(written, delimiter=separator).writerows([("x", "y"), *rows])
    path = tmp_path_factory.getbasetemp() / "written.csv"
    path.write_bytes(written.getvalue().encode())
    data = text.TabularDataset(path, format, {name: (name, text.RawField()) for name in "xy"})
    assert [(example.x, example.y) for example in data] == rows


RECORDS = [{"text": "good film", "label": "pos"}, {"text": "café, no", "label": "neg", "id": 2}]


@pytest.mark.parametrize(
    "content",
    [
        "\n".join(map(json.dumps, RECORDS)),
        "\ufeff" + "\r\n\r\n".join(map(json.dumps, RECORDS)) + "\r\n",
        json.dumps(RECORDS),
        "\n" + json.dumps(RECORDS, indent=2, ensure_ascii=False) + "\n",
        json.dumps(RECORDS).replace("text", "Text "),
    ],
)
def test_json_lines_and_one_array_give_the_same_rows(read, content):
    assert read(content, "json", BY_NAME) == CLEAN


def test_a_json_number_is_read_as_its_text_and_a_list_as_tokens(read):
    content = '{"text": 42, "label": 1}\n{"text": 1.50, "label": 0}\n{"text": ["a b"], "label": 0}'
    assert read(content, "json", BY_NAME) == [(["42"], 1), (["1.50"], 0), (["a b"], 0)]


@pytest.mark.parametrize(
    ("record", "complaint"),
    [
        ({"text": None, "label": "a"}, "'text' has no value"),
        ({"text": "a", "label": None}, "'label' has no value"),
        ({"label": "a"}, "'text' is missing"),
        ({"text": {"en": "a"}, "label": "a"}, "'text' is .*where text"),
        ("a", "must be an object"),
    ],
)
def test_a_bad_json_value_gives_its_line_and_key(read, record, complaint):
    with refused(3, complaint):
        read(f"{json.dumps(RECORDS[0])}\n\n{json.dumps(record)}\n", "json", BY_NAME)
    with refused(6, complaint):
        read(json.dumps([RECORDS[0], record], indent=1), "json", BY_NAME)


@pytest.mark.parametrize(
    ("content", "line"),
    [
        ('{"text": "a", "label": 1}\n{"text": \n', 2),
        ('{"text": "a", "label": 1} 3', 1),
        ('\n[\n{"text": "a",\n"label": oops}]', 4),
        ('[\n{"text": "a", "label": 1}\n{"text": "a", "label": 1}]', 3),
        ('[{"text": "a", "label": 1},', 1),
        ('[{"text": "a", "label": 1}]\n[]', 2),
    ],
)
def test_broken_json_gives_its_line(read, content, line):
    with refused(line):
        read(content, "json", BY_NAME)


def test_json_labels_lose_their_spaces_as_in_csv(read):
    content = "".join(
        json.dumps({"text": "a", "label": each}) + "\n" for each in ("pos ", "pos", [" x"])
    )
    assert [label for _, label in read(content, "json", BY_NAME)] == ["pos", "pos", ["x"]]


@pytest.mark.parametrize(
    ("value", "sequential"), [(0.9, False), ([1, 0.9], True), ([[0.9]], False)]
)
def test_a_fraction_is_never_cut_to_a_whole_number(read, value, sequential):
    def field(**options):
        return text.Field(sequential, use_vocab=False, pad_token=0, **options)

    content = json.dumps({"n": 1.0 if value == 0.9 else [1.0]}) + "\n" + json.dumps({"n": value})
    with refused(2, "'n' has 0.9", "dtype=tl.float32"):
        read(content, "json", {"n": ("n", field())})
    assert read(content, "json", {"n": ("n", field(dtype=tl.float32))})[1] == (value,)
    with pytest.raises(ValueError, match=r"0.9.*dtype=tl.float32"):
        field().process([value])


def test_postprocessing_may_make_fractions_whole(read):
    def to_tenths(numbers, _):
        return [round(10 * number) for number in numbers]

    field = text.Field(sequential=False, use_vocab=False, postprocessing=to_tenths)
    assert read('{"n": 0.9}', "json", {"n": ("n", field)}) == [(0.9,)]
    assert field.process([0.9]).numpy().tolist() == [9]


def test_json_that_holds_columns_rather_than_rows_gets_a_warning(read):
    with warned(1, "one example", 'orient="records"'):
        read(json.dumps({"text": ["a b", "c"], "label": ["pos", "neg"]}), "json", BY_NAME)
    from_pandas = {"text": {"0": "a b", "1": "c"}, "label": {"0": "pos", "1": "neg"}}
    with warned(1, 'orient="records"'), refused(1, "where text"):
        read(json.dumps(from_pandas), "json", BY_NAME)


def test_skip_header_warns_when_it_skips_json(read):
    content = "\n".join(map(json.dumps, RECORDS))
    assert read(f"Reviews\n{content}", "json", BY_NAME, skip_header=True) == CLEAN
    with warned(1, "skip_header=True skips"):
        assert read(content, "json", BY_NAME, skip_header=True) == CLEAN[1:]


def test_json_nests_up_to_the_limit(read):
    def nested(depth):
        return f'{{"text": "a", "label": "b", "more": {"[" * (depth - 1)}{"]" * (depth - 1)}}}'

    assert read(nested(records.DEEPEST), "json", BY_NAME) == [(["a"], "b")]
    for depth in (records.DEEPEST + 1, 100_000):
        with refused(1, "nests more than 200"):
            read(nested(depth), "json", BY_NAME)


def test_a_dotted_key_reaches_inside_and_may_feed_several_fields(read):
    fields = {"a.b": [("tokens", text.Field()), ("raw", text.RawField())], "skipped": None}
    content = '{"a": {"b": "x y"}}\n{"a": [{"b": "p"}, {"b": "q"}]}\n{"a.b": "z"}'
    expected = [(["x", "y"], "x y"), (["p", "q"], ["p", "q"]), (["z"], "z")]
    assert read(content, "json", fields) == expected


def test_a_word_in_a_column_of_numbers_gives_its_line(read):
    with refused(2, "'score' has 'n/a'"):
        read("1\nn/a\n", fields=[("score", text.Field(sequential=False, use_vocab=False))])


def test_an_error_in_the_users_tokeniser_keeps_its_class_and_gains_the_line(read):
    with pytest.raises(ZeroDivisionError) as caught:
        read("ab\na\n", fields=[("text", text.Field(tokenize=lambda x: [1 / (len(x) - 1)]))])
    assert "data.txt, line 2" in caught.value.__notes__[0]


@pytest.mark.parametrize("has_tqdm", [True, False])
def test_only_a_long_load_shows_progress_and_tqdm_is_optional(read, monkeypatch, capsys, has_tqdm):
    monkeypatch.setattr(lines, "LINES_BEFORE_PROGRESS", 3)
    if not has_tqdm:
        monkeypatch.setitem(sys.modules, "tqdm", None)
    assert len(read("a,1\n" * 3)) == 3
    assert capsys.readouterr().err == ""
    assert len(read("a,1\n" * 500)) == 500
    assert ("data.txt" in capsys.readouterr().err) == has_tqdm
