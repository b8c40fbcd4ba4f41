import bz2
import csv
import gzip
import io
import json
import lzma

import pandas as pd
import pytest

from sklearn_pmi._io.corpus_files import CorpusReader, is_blank
from sklearn_pmi._io.tables import read_cells

DOCUMENTS = ["the cat", "NA", "null", "naïve dog"]
LINES = "\n".join(DOCUMENTS) + "\n"
TABLE = "id,text,n\n" + "".join(f"{i},{text},7\n" for i, text in enumerate(DOCUMENTS))
RECORDS = "".join(json.dumps({"id": 1, "text": text}) + "\n" for text in DOCUMENTS)
KINDS = [
    ("c.txt", LINES, {}),
    ("c.csv", TABLE, {"column": "text"}),
    ("c.jsonl", RECORDS, {"field": "text"}),
]


@pytest.fixture
def read(tmp_path):
    def read(content, name="c.csv", column=None, field=None, **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        names = [[] if x is None else x.split("+") for x in (column, field)]
        documents = CorpusReader(*names, **options).read([str(path)])
        return [document for document in documents if not is_blank(document)]

    return read


@pytest.mark.parametrize(("name", "content", "options"), KINDS)
def test_how_a_file_was_saved_does_not_matter(read, name, content, options):
    for variant in [
        "\ufeff" + content,
        content.rstrip(),
        *(content.replace("\n", end) for end in ("\r\n", "\r", "\n\n")),
    ]:
        assert read(variant, name, **options) == DOCUMENTS
    for suffix, module in [(".gz", gzip), (".bz2", bz2), (".XZ", lzma)]:
        assert (
            read(module.compress(content.encode()), name + suffix, **options)
            == DOCUMENTS
        )
    assert (
        read(content.encode("utf-16"), name, encoding="utf-16", **options) == DOCUMENTS
    )


@pytest.mark.parametrize(
    "content",
    [
        TABLE.replace(",", ";"),
        TABLE.replace(",", "\t"),
        TABLE.replace(",", ", "),
        TABLE.replace("text", " TEXT "),
        "Export of May, 2016\n\n" + TABLE,
        "Text\n" + TABLE,
        "sep=;\n" + TABLE.replace(",", ";"),
        TABLE + ",,\n",
        "text\n" + LINES,
    ],
)
def test_an_ordinary_table_reads_as_the_clean_one(read, content):
    assert read(content, column="text") == DOCUMENTS


def test_a_large_or_broken_cell_is_one_document(read):
    large = "word " * 200_000
    assert read(f'id,text\n1,{large}\n2,"a,\n""b"""\n', column="text") == [
        large,
        'a,\n"b"',
    ]
    assert read('id\ttext\n1\t"a" b\n2\t"c\n3\td\n', column="text") == [
        '"a" b',
        '"c',
        "d",
    ]


def test_only_line_ends_part_documents(read):
    assert read("a\u2028b\x0cc\n", "c.txt") == ["a\u2028b\x0cc"]
    records = '{"text": "a\u2028b"}\n{"text": null}\n{"Text": ["A", 7]}\n'
    assert read(records, "c.jsonl", field="text") == ["a\u2028b", ["A", "7"]]


@pytest.mark.parametrize(
    ("content", "name", "options", "message"),
    [
        (b"caf\xe9\n", "c.txt", {}, r"c.txt is not utf-8.*--encoding"),
        (TABLE, "c.csv", {}, "--column"),
        (RECORDS, "c.jsonl", {}, "--field"),
        (TABLE, "c.csv", {"column": "body"}, "no column 'body'; it starts 'id,text,n'"),
        ("id,text\n1,a, b\n", "c.csv", {"column": "text"}, "line 2: 3 cells"),
        ('id,text\n1,"a\n2,b\n', "c.csv", {"column": "text"}, "line 2: the quotes"),
        (RECORDS, "c.jsonl", {"field": "body"}, r"\['id', 'text'\]"),
        (RECORDS + "[1]\n", "c.jsonl", {"field": "text"}, "line 5"),
    ],
)
def test_a_doubtful_file_gets_its_cause(read, content, name, options, message):
    with pytest.raises(ValueError, match=message):
        read(content, name, **options)


def test_a_text_that_holds_the_columns_name_is_no_header(read):
    texts = ["images, text, and sound", "the cat", "the dog", "red, green, blue"]
    assert read("\n".join(["text", *texts]), column="text") == texts


def test_a_header_under_a_row_as_wide_is_named_in_a_warning(read):
    with pytest.warns(UserWarning, match="line 3 is taken as the header"):
        assert read("id,text\n1,a\n2,title\n3,b\n", column="title") == ["b"]
    assert read("My export,\nid,text\n1,a\n", column="text") == ["a"]


@pytest.mark.parametrize(
    ("name", "message"), [("c.jsonl", "--field"), ("c.csv.zip", "no corpus")]
)
def test_a_column_of_another_kind_of_file_names_the_kind(read, name, message):
    with pytest.raises(ValueError, match=message):
        read(b"\xff", name, column="text")


@pytest.mark.parametrize("delimiter", ",;\t|")
def test_stray_quotes_lose_no_row(read, delimiter):
    content = 'id,text\n1,"wide\n2,b\n3,a nail of 12"\n4,d\n'.replace(",", delimiter)
    with pytest.raises(ValueError, match=r"lines 2 to 4.*--quoting none"):
        read(content, column="text")
    found = read(content, column="text", quoting="none")
    assert found == ['"wide', "b", 'a nail of 12"', "d"]
    assert len(read(content, column="text", quoting="csv")) == 2


def test_an_open_quote_is_not_followed_to_the_end_of_the_file():
    lines = enumerate(["id\ttext\n", '1\t"a\n', *["2\tb\n"] * 9999], 1)
    assert next(read_cells("c.tsv", lines, ["text"], True, "auto")) == ['"a']
    assert next(lines)[0] < 300


@pytest.mark.parametrize("delimiter", ",;\t")
def test_what_the_csv_module_writes_is_read_back(read, delimiter):
    texts = ["Dear all,\nwell, yes", 'a "b"\n\nc', "one\ntwo; three", "x\ty"]
    file, limit = io.StringIO(), csv.field_size_limit()
    rows = [["id", "Rating\n(1-5)", "text"], *([i, 5, x] for i, x in enumerate(texts))]
    csv.writer(file, delimiter=delimiter).writerows(rows)
    assert read(file.getvalue(), column="text") == texts
    assert read(file.getvalue(), column="rating (1-5)+text") == [
        f"5\n{x}" for x in texts
    ]
    assert csv.field_size_limit() == limit


@pytest.mark.parametrize("delimiter", ",;\t|")
def test_a_table_with_no_header_is_read_by_number(read, delimiter):
    content = TABLE.partition("\n")[2].replace(",", delimiter)
    assert read(content, column="2", header=False) == DOCUMENTS
    for number in "12":
        with pytest.raises(ValueError, match="--no-header"):
            read(content, column=number)
    with pytest.raises(ValueError, match="no --column 4"):
        read(content, column="4", header=False)


def test_records_that_lack_the_text_are_counted(read):
    with pytest.warns(UserWarning, match="99 of 100 records"):
        read("id,text\n1,a\n" + "2\n" * 99, column="text")
    with pytest.warns(UserWarning, match="99 of 100 records"):
        read('{"text": "a"}\n' + "{}\n" * 99, "c.jsonl", field="text")


def test_json_arrays_and_parquet_are_read(read):
    records = [{"id": 1, "text": text} for text in DOCUMENTS]
    assert read(json.dumps(records, indent=1), "c.json", field="text") == DOCUMENTS
    content = pd.DataFrame(records).to_parquet()
    assert read(content, "c.parquet", column="Text") == DOCUMENTS
    with pytest.raises(ValueError, match=r"one of \['id', 'text'\]"):
        read(content, "c.parquet")


def test_a_folder_has_a_document_for_each_file(tmp_path):
    (tmp_path / "b").mkdir()
    for name in ["c.txt", "b/z.txt", "a.md", ".DS_Store"]:
        (tmp_path / name).write_bytes(f"{name}\nmore".encode())
    found = list(CorpusReader().read([str(tmp_path)]))
    assert found == ["a.md\nmore", "b/z.txt\nmore", "c.txt\nmore"]


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        (b"", "texts.tar.gz", "Unpack"),
        (LINES.replace("ï", "i").encode("utf-16-le"), "c.txt", "--encoding utf-16"),
        ("кот и пёс\n".encode("utf-16-be"), "c.txt", "--encoding utf-16"),
        (b"some more words on a line\r\n" * 700 + b"\xff\n", "c.txt", "line 701"),
    ],
)
def test_what_is_not_plain_text_is_named(read, content, name, message):
    with pytest.raises(ValueError, match=message):
        read(content, name)


@pytest.mark.parametrize("delimiter", [",", ", ", ";", "\t"])
def test_a_basket_is_a_line_of_items(read, delimiter):
    content = "whole milk\nwhole milk,tea,,\r\n\nrice,tea\n".replace(",", delimiter)
    expected = [["whole milk"], ["whole milk", "tea"], ["rice", "tea"]]
    assert read(content, baskets=True) == expected
    assert read("1 2 3\n4\n", "b.dat", baskets=True) == [["1", "2", "3"], ["4"]]


def test_text_is_not_cut_at_a_delimiter_that_only_seems_to_fit(read):
    lines = ["hello, there", "more, here", "plain", "yes, no", "no"]
    for name in ("c.tsv", "c.csv"):
        assert read("\n".join(lines), name, column="1", header=False) == lines
    with pytest.raises(ValueError, match="could part the columns"):
        read("1,a|b\n2,c|d\n", column="2", header=False)


@pytest.mark.parametrize(
    "content", ["pos,great,2\nneg,bad,\npos,fine,5\n", '1,"a\nb"\n2,"c\nd"\n3,e\n']
)
def test_a_number_in_the_data_is_not_taken_for_a_name(read, content):
    with pytest.raises(ValueError, match="--no-header"):
        read(content, column="2")


def test_stray_quotes_are_noticed_in_rows_that_are_short(read):
    with pytest.raises(ValueError, match="--quoting none"):
        read('id\ttext\tnote\n1\t"a\n2\tb\n3\t12"\n', column="text")


@pytest.mark.parametrize("cell", ["milk tea", '"milk, tea"', "\"['milk', 'tea']\""])
def test_a_cell_can_be_a_basket(read, cell):
    assert read(f"id,items\n1,{cell}\n", column="items", baskets=True) == [
        ["milk", "tea"]
    ]
