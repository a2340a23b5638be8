"""Reading rows as people save them, and writing them without loss."""

import csv
import gzip
import io
import json
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path
from uuid import UUID

import pyarrow
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st

from guided_fairseq import InputError
from guided_fairseq.files.input_file import InputFile
from guided_fairseq.files.job_keys import job_key
from guided_fairseq.files.parquet import parquet_records
from guided_fairseq.files.row_file import RowFile
from guided_fairseq.files.row_writer import RowWriter
from guided_fairseq.files.staging import staged
from guided_fairseq.text.rows import Row

EXPECTED = [("1", "Rain, then sun.", "Mixed"), ("2", "", "Empty")]
CLEAN = 'id,source,target\n1,"Rain, then sun.",Mixed\n2,,Empty\n'
OBJECTS = [
    {"ID": 1, "Article": "Rain, then sun.", "highlights": ["Mixed"]},
    {"id": 2, "text": None, "title": "Empty"},
]
SAVED = {
    "clean.csv": CLEAN,
    "bom-crlf.csv": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "mac.csv": CLEAN.replace("\n", "\r"),
    "mac.jsonl": "\r".join(map(json.dumps, OBJECTS)),
    "wrapped.csv": '"Row\nnumber";id;source;target\n;1;Rain, then sun.;Mixed\n;2;;Empty',
    "semicolons.CSV": "sep=;\n ID ;Article;Summary\n1;Rain, then sun.;Mixed\n2;;Empty",
    "title.csv": "Summary\nExported today,,\n\n" + CLEAN + ",,\n\n",
    "spaced.csv": 'id, source, target\n1, "Rain, then sun.", Mixed\n2, , Empty,\n',
    "tabs.tsv": "id\tdocument\theadline\n1\tRain, then sun.\tMixed\n\n2\t\tEmpty\n",
    "rows.jsonl": "\ufeff" + "\r\n\r\n".join(map(json.dumps, OBJECTS)),
    "rows.json": json.dumps(OBJECTS, indent=2),
}


def saved(folder, name, content):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / name


def texts(rows):
    return [(row.id, row.source, row.target) for row in rows]


@pytest.mark.parametrize("name", SAVED)
def test_a_file_as_people_save_it(tmp_path, name):
    assert texts(RowFile(saved(tmp_path, name, SAVED[name]))) == EXPECTED
    assert (
        texts(RowFile(saved(tmp_path, f"{name}.gz", gzip.compress(SAVED[name].encode()))))
        == EXPECTED
    )


def test_parquet_and_named_fields(tmp_path):
    table = pyarrow.table(
        {"id": [1, 2], "Story": ["Rain, then sun.", None], "text": ["Mixed", "Empty"]}
    )
    pyarrow.parquet.write_table(table, tmp_path / "rows.parquet")
    assert (
        texts(RowFile(tmp_path / "rows.parquet", names={"source": "story", "target": "text"}))
        == EXPECTED
    )


def test_parquet_cells_keep_their_types(tmp_path):
    row = {
        "source": "Rain.",
        "id": UUID(int=5),
        "seen": datetime(2020, 1, 2, 3, 4, tzinfo=UTC),
        "price": Decimal("1.50"),
        "parts": [{"name": "a", "size": None}],
    }
    rows = [row, dict.fromkeys(row)] * 200
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), file := tmp_path / "rows.parquet")
    assert [fields for _, fields in parquet_records(InputFile(file))] == rows
    file.write_bytes(file.read_bytes()[-40:])
    with pytest.raises(InputError, match="as Parquet"):
        list(parquet_records(InputFile(file)))


def test_a_parquet_file_that_aborts_the_library_is_refused_quietly(tmp_path, capfd):
    table = pyarrow.table({"source": [f"Rain, then sun. {number}" for number in range(20)]})
    pyarrow.parquet.write_table(table, file := tmp_path / "rows.parquet")
    whole = file.read_bytes()
    packed = InputFile("rows.parquet.gz", content=gzip.compress(whole))
    assert [fields for _, fields in parquet_records(packed)] == table.to_pylist()
    # The size of a run of values, which then reaches past the end of its page.
    size = whole.index(b"\x28\x01\x05\x07")
    file.write_bytes(whole[:size] + b"\xff" + whole[size + 1 :])
    with pytest.raises(InputError, match="as Parquet: it is not that, or is damaged"):
        list(parquet_records(InputFile(file)))
    assert not capfd.readouterr().err


def test_tabs_with_no_quoting(tmp_path):
    file = saved(tmp_path, "rows.tsv", 'source\ttarget\n"Stop," he said.\ta\n"Open quote\tb\n')
    assert [row.source for row in RowFile(file)] == ['"Stop," he said.', '"Open quote']


def test_a_row_of_column_names_is_no_header(tmp_path):
    text = "A post has a title, body, summary, id, and tags."
    assert [row.source for row in RowFile(saved(tmp_path, "a.tsv", f"text\tn\n{text}\t1\n"))] == [
        text
    ]


def test_a_parallel_file_of_rows_gives_its_field(tmp_path):
    guided = saved(tmp_path, "guided.jsonl", '{"guidance": "rain", "target": "secret"}')
    (row,) = RowFile(saved(tmp_path, "a.source", "Rain.\n"), parallel={"guidance": guided})
    assert (row.guidance, row.target) == ("rain", None)


def test_an_outlet_named_source_is_pointed_out(tmp_path, gsum):
    file = saved(tmp_path, "a.csv", f"source,content\nReuters,{'Rain. ' * 9}\n")
    assert "--source-field content" in gsum("guide", "sentences", file, status=2).err


def test_only_a_line_feed_ends_a_row(tmp_path):
    odd = "a\u2028b\x85c\x0cd\re"
    source = saved(tmp_path, "rows.source", f"{odd}\r\n\nlast")
    rows = list(RowFile(source, parallel={"guidance": saved(tmp_path, "rows.z", "1\n2\n3\n")}))
    assert [(row.source, row.guidance) for row in rows] == [(odd, "1"), ("", "2"), ("last", "3")]
    for name in ("out.txt", "out.jsonl"):
        with RowWriter(tmp_path / name, "prediction") as writer:
            for row in rows:
                writer.write(row, row.source)
        assert len((tmp_path / name).read_text().splitlines()) == 3


def test_with_no_line_feed_a_carriage_return_ends_a_row(tmp_path):
    rows = RowFile(saved(tmp_path, "rows.source", "one\r\rtwo\r"))
    assert [row.source for row in rows] == ["one", "", "two"]


cells = st.text(st.sampled_from('ab ,;"\t\n\u2028é'), min_size=1, max_size=8).map(
    lambda text: f"x{text}x"
)


@given(st.lists(st.tuples(cells, cells), max_size=4), st.sampled_from(",;\t"))
def test_what_the_csv_module_writes_is_read_back(tmp_path_factory, rows, separator):
    content = io.StringIO()
    csv.writer(content, delimiter=separator).writerows([("source", "target"), *rows])
    file = saved(tmp_path_factory.getbasetemp(), "round-trip.csv", content.getvalue())
    assert [(row.source, row.target) for row in RowFile(file)] == rows


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "source,target\none,two,three\n", "line 2: 3 cells under 2 columns"),
        ("a.csv", 'source,target\nfine,row\n"open,quote\nnext,row\n', "line 3: broken quoting"),
        ("a.csv", "story,gist\na,b\n", "`source_field`"),
        ("a.csv", "source,Source\na,b\n", "two columns"),
        ("a.csv", CLEAN.encode("utf-16"), "line 1: not UTF-8"),
        ("a.source", "fine\ncafé\n".encode("cp1252"), "line 2: not UTF-8"),
        ("a.jsonl", '{"source": "a"}\n{"source": "b', "line 2: not valid JSON"),
        ("a.jsonl", '{"source": "a"}\n{"story": "b"}', "line 2: no source field.*found story"),
        ("a.jsonl", '{"source": {"a": 1}}', "must be text"),
        # The bytes name the test, so they must not hold the time: workers compare their names.
        ("a.jsonl.gz", gzip.compress(b'{"source": "a"}\n' * 99, mtime=0)[:-9], "Cannot read"),
        ("a.parquet", "not parquet", "as Parquet"),
        pytest.param("a.txt", "word\n" * 4_000_000, "16 MiB", id="too-long"),
    ],
)
def test_a_bad_file_names_its_fault(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        RowFile(saved(tmp_path, name, content))


def test_an_interrupted_run_keeps_the_old_output_and_resumes(tmp_path):
    output = saved(tmp_path, "out.txt", "old\n")
    key = job_key({"beam": 4}, [output])
    assert key != job_key({"beam": 5}, [output])
    with pytest.raises(KeyboardInterrupt), RowWriter(output, "prediction", key=key) as writer:
        writer.write(Row(), "one")
        raise KeyboardInterrupt
    assert output.read_text() == "old\n"
    with next(tmp_path.glob("*.partial")).open("a") as partial:
        partial.write("tw")
    with RowWriter(output, "prediction", key=key, resume=True) as writer:
        assert writer.done == 1
        writer.write(Row(), "two")
    assert output.read_text() == "one\ntwo\n"
    assert list(tmp_path.iterdir()) == [output]


def test_a_failed_folder_leaves_the_old_one(tmp_path):
    saved(tmp_path, "kept", "")
    with pytest.raises(OSError, match="full"), staged(tmp_path) as draft:
        draft.mkdir()
        raise OSError("the disk is full")
    assert [file.name for file in tmp_path.iterdir()] == ["kept"]


def test_a_spreadsheet_cell_stays_text(tmp_path):
    with RowWriter(tmp_path / "out.csv", "prediction") as writer:
        writer.write(Row(), '=1+1, "or so"')
    assert list(csv.reader((tmp_path / "out.csv").read_text().splitlines())) == [
        ['\'=1+1, "or so"']
    ]


def test_a_full_disk_names_the_folder(tmp_path):
    with pytest.raises(OSError, match=r"No space.*model"), staged(tmp_path / "model"):
        Path("/dev/full").write_text("weights")
