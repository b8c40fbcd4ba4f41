import bz2
import csv
import gzip
import io
import json
import lzma
import math

import pandas as pd
import pytest

from sklearn_pmi._io.corpus_files import CorpusReader, is_blank
from sklearn_pmi._io.tables import Table

DOCUMENTS = ["the cat", "NA", "null", "naïve dog"]
LINES = "\n".join(DOCUMENTS) + "\n"
TABLE = "id,text,n\n" + "".join(f"{i},{text},7\n" for i, text in enumerate(DOCUMENTS))
RECORDS = "".join(json.dumps({"id": 1, "text": text}) + "\n" for text in DOCUMENTS)
KINDS = [
    ("c.txt", LINES, {}),
    ("c.csv", TABLE, {"column": "text"}),
    ("c.jsonl", RECORDS, {"field": "text"}),
]


def documents_in(path, *names, **options):
    return [x.document for x in CorpusReader(*names, **options).records([str(path)])]


@pytest.fixture
def read(tmp_path):
    def read(content, name="c.csv", column=None, field=None, blanks=False, **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        names = [[] if x is None else x.split("+") for x in (column, field)]
        documents = documents_in(path, *names, **options)
        return [document for document in documents if blanks or not is_blank(document)]

    return read


@pytest.mark.parametrize(("name", "content", "options"), KINDS)
def test_how_a_file_was_saved_does_not_matter(read, name, content, options):
    for variant in [
        "\ufeff" + content,
        content.rstrip(),
        *(content.replace("\n", end) for end in ("\r\n", "\r", "\n\n", "\r\r\n")),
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
        "My export,,\n" + TABLE,
        "Made,by,us\nOn,1,May\n\n" + TABLE,
        "My export\ntext\n" + LINES,
        TABLE.replace("7\n", "7,\n"),
        TABLE.replace("n\n", "n,\n"),
        TABLE.replace("\n2,", "\n\ufeffID,Text,N\r\n2,"),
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
        (TABLE, "c.csv", {"column": "body"}, r"no column 'body'.*'id', 'text', 'n'"),
        ("id,text\n1,a, b\n", "c.csv", {"column": "text"}, "line 2: 3 cells"),
        ('id,text\n1,"a\n2,b\n', "c.csv", {"column": "text"}, "line 2: the quotes"),
        (RECORDS, "c.jsonl", {"field": "body"}, r"\['id', 'text'\]"),
        ("id,text,n\n1,a,\n2,b,\n3,c, d,\n", "c.csv", {"column": "text"}, "line 4: 4"),
        ("text,n\na\nb,7\n", "c.csv", {"column": "text"}, "line 2: 1 cell"),
        ("id,text\n1,a\rb\n2,c\n", "c.csv", {"column": "text"}, "line 2: a stray CR"),
        (TABLE + "n,id,text\n", "c.csv", {"column": "text"}, "line 6: .*second header"),
        ("text\na\ntext\nb\n", "c.csv", {"column": "text"}, "line 3: .*second header"),
        ("a\rb\rc\rd\ne\n", "c.txt", {}, "one kind of line end"),
        ("a\n" * 9 + "b\0\n", "c.txt", {}, "line 10 .a NUL"),
        (b"a\rb\r\xff", "c.txt", {}, "line 3"),
        ('[{"text": "a"},\n{"text": "b"}', "c.json", {"field": "text"}, "cut short"),
        ('[{"text": "a"}\n{"text": "b"}]', "c.json", {"field": "text"}, "line 2"),
        (RECORDS + '{"text": "a', "c.jsonl", {"field": "text"}, "line 5"),
        (RECORDS + '{"text" 1}', "c.jsonl", {"field": "text"}, "line 5.*':'"),
        (b"PAR1\x15 and no more", "c", {"column": "text"}, "damaged"),
        (RECORDS + "[1]\n", "c.jsonl", {"field": "text"}, "line 5"),
    ],
)
def test_a_doubtful_file_gets_its_cause(read, content, name, options, message):
    with pytest.raises(ValueError, match=message):
        read(content, name, **options)


def test_a_text_that_holds_the_columns_name_is_no_header(read):
    texts = ["images, text, and sound", "the cat", "the dog", "red, green, blue"]
    assert read("\n".join(["text", *texts]), column="text") == texts


@pytest.mark.parametrize("row", [1, 2, 30, 60])
@pytest.mark.parametrize("start", ["", "7,", "7;", "7,a;"])
def test_a_cell_is_not_taken_for_the_header(read, row, start):
    lines = [f"{start}body", *[f"{start}a b"] * 60]
    lines[row] = f"{start}text"
    with pytest.raises(ValueError, match=r"no column 'text'.*body"):
        read("\n".join(lines), column="text")


def test_flags_settle_a_doubtful_table(read):
    content = "Made,today\nid,text\n1,a\n"
    with pytest.raises(ValueError, match="--skip-lines"):
        read(content, column="text")
    assert read(content, column="text", skip_lines=1) == ["a"]
    assert read("1,a|b\n2,c|d\n", column="2", header=False, separator="|") == ["b", "d"]
    assert read("id:text\n1:a\n", column="text", separator=":") == ["a"]


@pytest.mark.parametrize("content", ["0,1\nx,a\n", ",0,1\n0,x,a\n"])
def test_the_numbers_that_pandas_gives_columns_are_names(read, content):
    assert read(content, column="1") == ["a"]


def test_there_is_a_document_for_each_line_or_record_and_no_other(read):
    assert read("a\rb\nc\r\r\n\nd", "c.txt", blanks=True) == ["a\rb", "c", "", "d"]
    assert read("text\na\n\nb\n\n\n", column="text", blanks=True) == [
        "a",
        "",
        "b",
        "",
        "",
    ]
    content = "sep=;\na,b;1\nc,d;2\n"
    assert read(content, column="1", header=False, blanks=True) == ["a,b", "c,d"]


@pytest.mark.parametrize("block", [1, 2, 7])
def test_where_a_block_of_text_ends_does_not_matter(read, monkeypatch, block):
    monkeypatch.setattr("sklearn_pmi._io.lines._BLOCK", block)
    assert read(LINES.replace("\n", "\r\n"), "c.txt", blanks=True) == DOCUMENTS
    records = [{"a": [-math.inf, 1e-9, None], "text": x + "😀"} for x in DOCUMENTS]
    for content in (json.dumps(records, indent=1), "\n".join(map(json.dumps, records))):
        assert read(content, "c.json", field="text") == [x + "😀" for x in DOCUMENTS]


def test_a_json_array_is_streamed(tmp_path, monkeypatch):
    monkeypatch.setattr("sklearn_pmi._io.lines._BLOCK", 100)
    monkeypatch.setattr("sklearn_pmi._io.lines.MAX_DOCUMENT_SIZE", 500)
    (path := tmp_path / "c.json").write_text(json.dumps([{"text": "a"}] * 999))
    assert documents_in(path, fields=["text"]) == ["a"] * 999


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("a\n" + "b" * 5000, {}),
        ('text\n"' + "b\n" * 5000, {"column": "text"}),
        ('{"text": "a"}\n{"text": "' + "b" * 5000, {"field": "text"}),
    ],
    ids=["line", "cell", "object"],
)
def test_a_record_past_the_limit_is_refused(read, monkeypatch, content, options):
    monkeypatch.setattr("sklearn_pmi._io.lines._BLOCK", 100)
    monkeypatch.setattr("sklearn_pmi._io.lines.MAX_DOCUMENT_SIZE", 500)
    with pytest.raises(ValueError, match=r"line \d: .* at most 500 characters"):
        read(content, "c", **options)


def test_the_labels_of_fasttext_are_no_words(read):
    content = "__label__good warm coat\nthin __label__a __label__b\n__label__2 , wet\n"
    assert read(content, "c.txt") == ["warm coat", "thin ", "wet"]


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
    assert next(Table("c.tsv").cells(lines, ["text"])) == ['"a']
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


def test_a_short_row_needs_a_flag_and_a_missing_field_is_blank(read):
    with pytest.raises(ValueError, match=r"line 3.*--short-rows"):
        read("id,text\n1,a\n2\n", column="text")
    options = {"blanks": True, "short_rows": True}
    assert read("id,text\n1,a\n2\n", column="text", **options) == ["a", ""]
    with pytest.warns(UserWarning, match="2 of 3 records lack the field 'text'"):
        found = read('{}\n{"text": "a"}\n{}\n', "c.jsonl", field="text", blanks=True)
    assert found == ["", "a", ""]


@pytest.mark.parametrize(
    "columns", [{"text": ["a b", "c d"]}, {"text": ["a", "c"], "label": [0, 1]}]
)
def test_an_object_of_columns_is_not_one_document(read, columns):
    with pytest.raises(ValueError, match="orient='records'"):
        read(json.dumps(columns), "c.json", field="text")
    assert read(json.dumps([columns]), "c.json", field="text") == [columns["text"]]
    assert read('{"text": ["a", "c"]}', "c.jsonl", field="text") == [["a", "c"]]


@pytest.mark.parametrize("separator", ",\t")
@pytest.mark.parametrize(
    "content",
    [
        '"text","note"\n"1","a b",""\n"2","c d",""\n',
        "text,note\n3,a b,\n7,c d,\n",
        "id,text,note\n1,17,a b,\n2,18,c d,\n",
        "author,text,note\n1,Ann,a b,\n2,Bo,c d,\n",
        "text,note\n1,a b,NA\n2,c d,x\n",
        "text,note\nfirst,a b,x\nsecond,c d,y\n",
        "text\n1,a b\n2,c d\n",
    ],
)
def test_the_row_names_of_r_are_named(read, content, separator):
    with pytest.raises(ValueError, match="row names"):
        read(content.replace(",", separator), "c.txt", column="text")


def test_ids_before_a_last_separator_are_no_row_names(read):
    assert read("id,text\n1,a b,\n2,c d,\n", column="text") == ["a b", "c d"]


@pytest.mark.parametrize("row", ["1\ta\\\nb\t5", "1\ta\\\tb\t5", '1,"a \\"b\\" c",5'])
def test_the_escapes_of_mysql_are_named(read, row):
    header = "id,text,n\n" if "," in row else "id\ttext\tn\n"
    with pytest.raises(ValueError, match="backslash escapes"):
        read(header + row, column="text")


@pytest.mark.parametrize(
    ("log", "name"),
    [
        ("_delta_log/0.json", "Delta"),
        (".hoodie/1.commit", "Hudi"),
        ("metadata/v1.metadata.json", "Iceberg"),
    ],
)
def test_a_table_with_a_log_is_refused_by_name(tmp_path, log, name):
    (tmp_path / log).parent.mkdir()
    (tmp_path / log).touch()
    (tmp_path / "part.csv").write_text("text\na\n")
    with pytest.raises(ValueError, match=name):
        documents_in(tmp_path, ["text"])


@pytest.mark.parametrize("name", ["c.parquet.gzip", "c.parquet.snappy", "000000_0"])
def test_parquet_is_read_under_any_name_and_with_text_as_bytes(read, name):
    table = pd.DataFrame({"a": ["é".encode(), None], "b": [[b"x", b"y"], []]})
    content = table.to_parquet(compression="gzip")
    assert read(content, name, column="a", blanks=True) == ["é", ""]
    assert read(content, name, column="b") == [["x", "y"]]
    with pytest.raises(ValueError, match="record 1: the bytes are not ascii"):
        read(content, name, column="a", encoding="ascii")


def test_the_parts_of_a_table_are_read_in_order_and_alone(tmp_path):
    names = ["_2015.csv", "_started_late.csv"]
    names += [f"day={i}/part.{j}.csv" for i in (9, 10) for j in (2, 10)]
    for name in [*names, "_temporary/0/part.csv", "_committed_1", "_SUCCESS"]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"text\n{name}\n")
    (tmp_path / "empty.csv").touch()
    assert documents_in(tmp_path, ["text"]) == names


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
    found = documents_in(tmp_path)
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
    with pytest.raises(ValueError, match="could separate the columns"):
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


@pytest.mark.parametrize(
    "cell",
    [
        "whole milk,tea",
        "['whole milk', 'tea']",
        "['whole milk' 'tea']",
        '["whole milk","tea"]',
        "('whole milk', 'tea')",
        "frozenset({'whole milk', 'tea'})",
        "{whole milk,tea}",
        "[whole milk, tea]",
    ],
)
def test_a_line_or_a_cell_can_be_a_printed_basket(read, cell):
    expected, quoted = [["whole milk", "tea"]], cell.replace('"', '""')
    assert read(cell, baskets=True) == expected
    assert read(f'id,items\n1,"{quoted}"\n', column="items", baskets=True) == expected


def test_items_keep_their_commas_quotes_and_spaces(read):
    assert read("""['a, b' "c's"]\n[1 2]\n[]""", baskets=True) == [
        ["a, b", "c's"],
        ["1", "2"],
    ]
    assert read("a,b\nwhole milk,tea\n", column="a+b", baskets=True) == [
        ["whole milk", "tea"]
    ]
    assert read("id,items\n1,a b\n", column="items", baskets=True) == [["a", "b"]]


def test_the_words_of_an_items_name_are_no_basket(read):
    content = "order,item\n" + "1,whole milk\n1,tea\n" * 5
    with pytest.raises(ValueError, match="no basket has two items"):
        read(content, column="item", baskets=True)
    assert read("a b\na\n" * 5, baskets=True) == [["a", "b"], ["a"]] * 5


@pytest.mark.parametrize("n_lone", [9, 2000])
def test_baskets_of_mostly_lone_items_need_the_separator(read, n_lone):
    content = "whole milk\n" * n_lone + "whole milk,tea\n"
    with pytest.raises(ValueError, match="--item-separator"):
        read(content, baskets=True)
    found = read(content, baskets=True, item_separator=",")
    assert found[-2:] == [["whole milk"], ["whole milk", "tea"]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("milk,tea\n0,1\n1,0\n", "table of 0 and 1"),
        ("0 1 0\n1 1 0\n", "table of 0 and 1"),
        (",a,b,c\n7,True,False,False\n8,False,True,True\n", "table of 0 and 1"),
        ("1,['a', 'b']\n", "--column"),
        ("1 ['a' 'b']\n", "--column"),
    ],
)
def test_a_table_is_not_taken_for_baskets(read, content, message):
    with pytest.raises(ValueError, match=message):
        read(content, baskets=True)
