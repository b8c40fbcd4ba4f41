import bz2
import gzip
import json
import lzma

import pytest

from sklearn_pmi._io.corpus_files import read_corpus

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
    def read(content, name="c.csv", column=None, field=None, encoding="utf-8"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return list(read_corpus([str(path)], column, field, encoding))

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
    records = '{"text": "a\u2028b"}\n{"text": null}\n{}\n{"Text": ["A", 7]}\n'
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
