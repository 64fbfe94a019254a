import numpy as np
import pytest

from harness import plant, run, save, shared, table_of, without_time


@pytest.mark.parametrize("threads", [1, 3])
def test_tennessee_eastman_files_give_the_vectors_of_reduce_as_live(serve, threads):
    daemon = serve(f"threads: {threads}")
    files = sorted(shared("data/tep").glob("*.dat"))
    assert len(files) == 23
    for index, path in enumerate(files):
        expected = run("reduce", path, "--as-live", "--threads", 4 - threads).stdout.splitlines()
        daemon.send(path, path.stem, "--batch", [1, 7, 499, 500, 5000][(index + threads) % 5])
        assert without_time(daemon.tail(path.stem, len(expected) - 1).stdout) == expected


@pytest.mark.parametrize("threads, batch", [(1, 1), (2, 333), (4, 10_000)])
def test_gas_drift_gives_the_vectors_of_reduce_as_live(serve, threads, batch):
    path = shared("data/labelled/gas_drift.csv")
    daemon = serve(f"threads: {threads}\nstreams: {{gas: {{window: 200, memory: 2000}}}}")
    daemon.send(path, "gas", "--label", "label", "--batch", batch)
    expected = run("reduce", path, "--as-live", "--label", "label", "--window", 200, "--memory", 2000).stdout
    unlabelled = [line.rsplit(",", 1)[0] for line in expected.splitlines()]
    assert without_time(daemon.tail("gas", 6697).stdout) == unlabelled


def test_a_files_own_times_travel_with_its_rows(serve, tmp_path):
    times = np.datetime64("2026-01-01T00:00:00") + np.arange(600)
    path = save(tmp_path / "timed.csv", plant(600, 9, drivers=2), time=times)
    daemon = serve()
    daemon.send("-", "timed", input=path.read_text())
    printed = daemon.tail("timed", 600).stdout
    assert printed == run("reduce", path, "--as-live").stdout
    assert list(table_of(printed).columns) == ["time", "z1", "z2", "coverage", "residual"]
    assert table_of(printed).time[599] == "2026-01-01T00:09:59.000000000Z"
