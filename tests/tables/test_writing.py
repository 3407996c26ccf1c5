import pandas as pd
import pytest

from harlab.tables import csv_batches, write_csv


def test_formulas_stay_text_and_numbers_stay_numbers(tmp_path):
    frame = pd.DataFrame({"=name": ["=1+1", "@x", "-1", 'a,"b"', None], "value": [-1.5, 2, 0.1, None, 3]})
    write_csv(frame, tmp_path / "out.csv")
    lines = ["'=name,value", "'=1+1,-1.5", "'@x,2", "-1,0.1", '"a,""b""",', ",3"]
    assert (tmp_path / "out.csv").read_text().splitlines() == lines


def test_batches_share_one_header_and_a_failure_keeps_the_old_file(tmp_path):
    path = tmp_path / "out.csv"
    with csv_batches(path) as append:
        append(pd.DataFrame({"a": [1]}))
        append(pd.DataFrame({"a": [2]}))
    with pytest.raises(KeyboardInterrupt), csv_batches(path) as append:
        append(pd.DataFrame({"a": [3]}))
        raise KeyboardInterrupt
    assert path.read_text() == "a\n1\n2\n"
    assert list(tmp_path.iterdir()) == [path]
