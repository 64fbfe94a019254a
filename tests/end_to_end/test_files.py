import json
import zipfile

import numpy as np
import pandas as pd
import pytest

from harness import plant, run, shared, table_of, vectors_of


def inspect(path, *options, **more):
    return json.loads(run("inspect", path, "--json", *options, **more).stdout)


@pytest.mark.parametrize("name, rows, tags, first_time, missing", [
    ("AirQualityUCI.csv", 9357, 13, "2004-03-10T18:00", 16_701),
    ("ENB2012_data_semicolon.csv", 768, 10, None, 0),
    ("debutanizer_data.txt", 2394, 8, None, 0),
    ("page-blocks.data", 5473, 11, None, 0),
    ("water-treatment.data", 527, 38, None, 591),
    ("BATADAL_dataset04.csv", 4177, 44, "2016-07-04T00:00", 0),
    ("WELL-00016_20180405020345.csv", 3311, 9, "2018-04-05T02:03", None),
    ("uci-secom.csv.zip", 1567, 591, "2008-07-19T11:55", 41_951),
    ("campbell_scientific_demo_data1.csv", 188, 31, "2016-01-09T15:30", 0),
    ("example_meas_data_aeheaders.csv", 1440, 19, "1990-10-09T00:00", None),
    ("MainArchive0.csv", 66, 7, "2023-02-10T17:45", 3),
])
def test_real_historian_files_read_and_reduce(tmp_path, name, rows, tags, first_time, missing):
    path = shared(f"data/files/{name}")
    if path.suffix == ".zip":
        path = zipfile.ZipFile(path).extract(path.stem, tmp_path)
    options = ["--missing", "-200"] if name.startswith("Air") else []
    read = inspect(path, *options)
    assert (read["rows"], len(read["tags"])) == (rows, tags)
    assert read.get("first_time", "").startswith(first_time or "") and missing in (None, read["missing"])
    vectors = vectors_of(run("reduce", path, *options).stdout)
    assert len(vectors) == rows and np.isfinite(vectors).all() and vectors.std() > 0.5


@pytest.mark.parametrize("saved", [
    dict(sep=";", decimal=",", date_format="%d.%m.%Y %H:%M", lineterminator="\r\n", encoding="utf-8-sig"),
    dict(sep="\t", date_format="%m/%d/%Y %I:%M:%S %p", encoding="utf-16"),
    dict(date_format="%d/%m/%y %H:%M", encoding="cp1252", lineterminator="\r"),
    dict(date_format="%d-%b-%Y %H:%M:%S", quoting=1),
])
def test_a_table_saved_as_spreadsheets_and_windows_do_gives_the_same_vectors(tmp_path, saved):
    table = pd.DataFrame(plant(200, 4).round(4), columns=["T °C", "Flow, main", "=P", "L"])
    table.insert(0, "Time", pd.date_range("2026-01-02", periods=200, freq="h"))
    table.to_csv(tmp_path / "clean.csv", index=False)
    table.to_csv(tmp_path / "saved.csv", index=False, **saved)
    assert run("reduce", tmp_path / "saved.csv").stdout == run("reduce", tmp_path / "clean.csv").stdout
    encoding = ["--encoding", "windows-1252"] if saved.get("encoding") == "cp1252" else []
    names = list(table_of(run("mi", tmp_path / "saved.csv", *encoding).stdout).columns)
    assert names == ["tag", "T °C", "Flow, main", "'=P", "L"]


def test_status_words_are_missing_and_reported_even_where_a_column_starts_with_thousands():
    words = ["Bad", "Bad Input", "I/O Timeout", "Shutdown", "No Data", "Calc Failed", "Comm Fail", "#N/A",
             "[-11059] No Good Data For Calculation"]
    text = "a,b,note\n" + "".join(f"{row % 7},{words[row % 9] if row < 4500 else row % 5},ok\n" for row in range(5000))
    read = inspect("-", input=text)
    assert (read["tags"], read["missing"], read["left_out"]) == (["a", "b"], 4500, ["note"])
    assert read["status_words"] == dict.fromkeys(words, 500)
    assert '"I/O Timeout" (500)' in run("reduce", "-", input=text).stderr


def test_dates_that_read_both_ways_are_refused_until_an_option_settles_them():
    text = "day,a\n01/02/2026,1\n01/03/2026,2\n"
    assert "--dates day-first" in run("inspect", "-", input=text, status=1).stderr
    assert inspect("-", "--dates", "month-first", input=text)["last_time"].startswith("2026-01-03")
