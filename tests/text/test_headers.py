"""Headers, titles and separators: what a row of data holds never costs a row."""

import csv
import io
import warnings

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tensorlab import text
from tests.text.reading import BY_NAME, refused, warned

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

RAW = text.RawField()
ONE, SECOND = [("text", RAW)], [("id", None), ("text", RAW)]
THREE = [("id", None), ("text", RAW), ("label", RAW)]
TEXT_BY_NAME = {"text": ("text", RAW)}


def column(rows):
    return [cell for (cell,) in rows]


def test_a_message_that_reads_text_is_not_the_header(read):
    content = "id,message\n1,hello\n2,call me\n3,Text\n4,bye\n"
    assert column(read(content, "csv", SECOND, skip_header=True)) == [
        "hello",
        "call me",
        "Text",
        "bye",
    ]
    with refused(1, "no column is named 'text'", "'id', 'message'"):
        read(content, "csv", TEXT_BY_NAME)


def test_a_message_with_commas_does_not_change_the_separator(read):
    content = "n\tsentence\n1\tcall, text, or write\n2\tfine\n"
    assert column(read(content, "tsv", SECOND, skip_header=True)) == [
        "call, text, or write",
        "fine",
    ]
    with refused(1, "no column is named 'text'"):
        read(content, "tsv", TEXT_BY_NAME)


CELLS = st.sampled_from(
    ["Text", "id", "a, text, b", "a;text", "text|", "text\t1", "a\ntext", "", "7"]
)


@given(
    st.lists(st.tuples(st.sampled_from(["1", "a", "text", "id"]), CELLS), min_size=1, max_size=4),
    st.sampled_from([("csv", ","), ("tsv", "\t")]),
    st.sampled_from(["\n", "\r\r\n"]),
    st.sampled_from([("id", "message"), ("", "message"), ("id", "text")]),
)
def test_no_row_of_data_is_lost_whatever_it_holds(tmp_path_factory, rows, kind, ending, header):
    written = io.StringIO()
    csv.writer(written, delimiter=kind[1], lineterminator=ending).writerows([header, *rows])
    path = tmp_path_factory.getbasetemp() / "rows.txt"
    path.write_bytes(written.getvalue().encode())
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*(is read as data|fit as well)")
        data = text.TabularDataset(path, kind[0], SECOND, skip_header=True)
    assert list(data.text) == [message for _, message in rows]


@pytest.mark.parametrize("header", ["words,mood", "text,label", '"words","mood"'])
def test_rs_header_has_no_name_for_the_row_names(read, header):
    rows = read(f"{header}\n1,good,1\n2,bad,0\n", fields=THREE, skip_header=True)
    assert rows == [("good", "1"), ("bad", "0")]
    assert column(read("words\n1,Text\n2,bad\n", fields=SECOND, skip_header=True)) == [
        "Text",
        "bad",
    ]


def test_rs_row_names_may_be_words(read):
    with warned(1, r"taking \['words', 'mood'\] as the header\."):
        assert len(read("words,mood\na,good,pos\nb,bad,neg\n", fields=THREE, skip_header=True)) == 2


def test_rs_row_names_are_named_when_columns_go_by_name(read):
    with refused(2, "3 cells", "row.names=FALSE"):
        read("text,label\n1,good,pos\n", fields=BY_NAME)


@pytest.mark.parametrize("header", ["text,", "sentence,"])
def test_a_header_may_leave_its_last_name_out(read, header):
    with warned(1, "as the header"):
        assert len(read(f"{header}\ngood,1\nbad,0\n", skip_header=True)) == 2


def test_a_row_of_full_width_is_no_title(read):
    with warned(3, "is read as data", r"Line 1, \['review', 'mood'\], was skipped"):
        assert len(read("review,mood\na,b\ntext,label\nc,d\n", skip_header=True)) == 3
    with warned(2, "is read as data"):
        assert len(read("review,mood\ntext,label\nc,d\n", skip_header=True)) == 2
    with refused(1, "no column is named"):
        read("review,mood\na,b\ntext,label\nc,d\n", fields=BY_NAME)


@pytest.mark.parametrize("options", [{"fields": BY_NAME}, {"skip_header": True}])
def test_a_note_that_is_set_apart_above_all_the_names_is_skipped_aloud(read, options):
    with warned(4, r"skipping \['Reviews,', 'Saved,today'\]"):
        assert read("Reviews,\nSaved,today\n,\ntext,label\na,b\n", **options) == [(["a"], "b")]


def test_merged_cells_above_the_names_are_skipped_aloud(read):
    with warned(2, "skipping .*'Input,,Output'"):
        rows = read("Input,,Output\nid,text,label\n1,a,b\n", fields=THREE, skip_header=True)
    assert rows == [("a", "b")]


@pytest.mark.parametrize("title", ["Reviews\n", "Reviews\nBy us\n\n"])
@pytest.mark.parametrize(
    "options", [{"fields": TEXT_BY_NAME}, {"fields": ONE, "skip_header": True}]
)
def test_in_one_column_a_warning_says_what_was_skipped(read, title, options):
    with warned(title.count("\n") + 1, r"skipping \['Reviews'"):
        assert column(read(f"{title}text\na\nb\n", **options)) == ["a", "b"]


def test_in_one_column_a_name_further_down_is_data(read):
    with warned(3, "is read as data", "'message'.*was skipped"):
        rows = read("message\nhello\nText\nbye\n", fields=ONE, skip_header=True)
    assert column(rows) == ["hello", "Text", "bye"]


def test_the_highest_header_settles_the_separator(read):
    content = "text;label\ngood;pos\ncall, text, or write;neg\n"
    assert column(read(content, fields=TEXT_BY_NAME)) == ["good", "call, text, or write"]


def test_decimal_commas_do_not_pass_for_separators(read):
    with refused(1, "semicolons"):
        read("Satz;Wert\ngut;0,5\nnett;0,7\nfein;0,9\n", skip_header=True)
    with warned(1, "semicolons fit as well"):
        read("gut;0,5\nnett;0,7\n")
    assert read("a;b,1\nc;d,2\n", csv_reader_params={"delimiter": ","})[0] == (["a;b"], "1")


@pytest.mark.parametrize("mark", ["", "\ufeff"])
def test_the_header_of_a_second_file_that_was_joined_on_gets_a_warning(read, mark):
    with warned(3, "repeats the header"):
        assert len(read(f"{mark}text,label\na,b\n" * 2, fields=BY_NAME)) == 3
