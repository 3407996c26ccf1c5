import gzip

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from harlab.errors import DataError
from harlab.tables import find_column, numbers, open_table, read_table, text, texts, write_csv

CLEAN = "subject,group,score\n007,a,1.5\n7,b,\ns3,a,-0.25\ns4,b,12\n"
SAVED = {
    "clean": CLEAN,
    "bom and crlf": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": CLEAN.replace("1.5", '"1,5"').replace("-0.25", '"-0,25"'),
    "declared separator": "sep=;\n" + CLEAN.replace(",", ";"),
    "title": "Scores, second wave\n\n" + CLEAN,
    "padded title": "Scores,,\nExported,2024-01-31,\n,,\n" + CLEAN,
    "group names": "who,,result\n" + CLEAN,
    "units": CLEAN.replace("score\n", "score\n,,ms\n"),
    "empty rows": CLEAN.replace("s3", "\n  \n,,\ns3") + ",,\n\n",
    "spaces": CLEAN.replace(",", ", "),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "short row": CLEAN.replace("7,b,\n", "7,b\n"),
    "no last line end": CLEAN.strip(),
    "missing as NA": CLEAN.replace("7,b,\n", "7,b,NA\n"),
    "typographic minus": CLEAN.replace("-", "−"),
}


def saved(tmp_path, content, name="table.csv"):
    path = tmp_path / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def assert_clean(frame):
    assert list(frame.columns) == ["subject", "group", "score"]
    assert texts(frame, "Subject ") == ["007", "7", "s3", "s4"]
    np.testing.assert_array_equal(frame["score"], [1.5, np.nan, -0.25, 12])


@pytest.mark.parametrize("way", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, way):
    assert_clean(read_table(saved(tmp_path, SAVED[way])))


def test_packed_and_typed_files_read_like_text(tmp_path):
    frame = read_table(saved(tmp_path, gzip.compress(CLEAN.encode()), "table.CSV.GZ"))
    assert_clean(frame)
    frame.to_parquet(tmp_path / "table.parquet", index=False)
    frame.to_excel(tmp_path / "table.xlsx", index=False, startrow=2)
    assert_clean(read_table(tmp_path / "table.parquet"))
    assert_clean(read_table(tmp_path / "table.xlsx"))


def test_numeric_identifiers_keep_their_zeros_and_digits(tmp_path):
    frame = read_table(saved(tmp_path, "id,ns\n007,1745877875782820401\n7,1745877875782820402\n"))
    assert frame["id"].tolist() == ["007", "7"]
    assert frame["ns"].tolist() == [1745877875782820401, 1745877875782820402]


def test_small_shapes(tmp_path):
    assert read_table(saved(tmp_path, "value\n1,5\n2\n3,25\n"))["value"].tolist() == [1.5, 2, 3.25]
    assert read_table(saved(tmp_path, "subject,group\na,x\n\nb,y\n"))["group"].tolist() == ["x", "y"]
    assert read_table(saved(tmp_path, "1 2 3\n4  5 6\n"))["3"].tolist() == [3, 6]
    assert read_table(saved(tmp_path, "a,b\n")).shape == (0, 2)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("group,score\na,1\n\nb,about 2\nc,3\n", "row 4: column 'score' holds 'about 2'"),
        ("group,score\na,oops\nb,2\nc,3\n", "row 2: column 'score' holds 'oops'"),
        ("group;score\na;1,5\nb;oops\nc;3,5\n", "row 3: column 'score' holds 'oops'"),
        ('group,score\na,"1,234"\nb,12\n', "thousands"),
        ("group;score\na;1.234\nb;12\n", "thousands"),
        ("group,score\na,1,5\nb,2,5\n", "row 2: 3 cells"),
        ("group,score\na,1\nb,2\nTotal,3\n", "row 4: 'Total' looks like a summary"),
        ("id,group,score\n1,a,1\n2,b,2\n3,c", "cut short"),
        ("group,scores\na,1\n", "Did you mean 'scores'"),
        ("Score,score ,score\n1,2,3\n", "2 columns named"),
        ("", "is empty"),
        ("group,score\né,1\n".encode("latin-1"), "not UTF-8"),
        ("group,score\na,1\n".encode("utf-16"), "not UTF-8"),
        pytest.param("a" * 100_000, "a line of over", id="long line"),
        pytest.param("1," * 3000 + "1\n", "the limit is 2000", id="wide"),
    ],
)
def test_doubtful_input_gets_a_message(tmp_path, content, message):
    with pytest.raises(DataError, match=message):
        numbers(read_table(saved(tmp_path, content)), "score")


@pytest.mark.parametrize("name", ["t.csv.gz", "t.parquet", "t.xlsx"])
def test_a_damaged_file_is_named(tmp_path, name):
    with pytest.raises(DataError, match=name):
        read_table(saved(tmp_path, gzip.compress(CLEAN.encode())[:30], name))


def test_chunks_join_up_and_count_rows(tmp_path, monkeypatch):
    monkeypatch.setattr(text, "CHUNK_BYTES", 64)
    lines = "".join(f"{row},{row / 2},a\r\n" for row in range(100))
    chunks = list(open_table(saved(tmp_path, f"t,x,label\n{lines}100,")).chunks([1], [2]))
    np.testing.assert_array_equal(np.concatenate([chunk.numbers[0] for chunk in chunks]), np.arange(100) / 2)
    assert chunks[-1].cut
    with pytest.raises(DataError, match="row 102: column 'x' holds 'x'"):
        list(open_table(saved(tmp_path, f"t,x,label\n{lines}100,x,a\n")).chunks([1]))


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1, max_size=20))
def test_floats_come_back_exactly(tmp_path_factory, values):
    path = tmp_path_factory.mktemp("floats") / "table.csv"
    write_csv(pd.DataFrame({"name": "a", "value": values}), path)
    assert numbers(read_table(path), "value").tolist() == values


@given(st.text('ab01.,;\t "\n\r-e#\0é', max_size=80))
def test_any_text_is_read_or_refused(tmp_path_factory, content):
    try:
        frame = read_table(saved(tmp_path_factory.mktemp("fuzz"), content))
    except DataError as error:
        assert "table.csv" in str(error)
    else:
        assert len(frame) <= len(content.splitlines())


def test_an_exact_name_wins():
    assert find_column(pd.DataFrame(columns=["a b", "A_B"]), "A_B") == "A_B"
