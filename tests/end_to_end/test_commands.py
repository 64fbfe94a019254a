import http.client
import json
import os
import pty
import re
import signal
import subprocess
import time

import numpy as np
import pytest

from harness import MIFE, PATIENCE_S, ROOT, eventually, plant, run, save, table_of, vectors_of


def test_reduce_prints_vectors_coverage_residual_and_the_label(tmp_path):
    rows = plant(1200, 6)
    rows[5, 0] = np.nan
    labels = [f"state {row}" for row in range(1200)]
    path = save(tmp_path / "t.csv", rows, state=labels)
    for mode in ([], ["--as-live"]):
        table = table_of(run("reduce", path, "--label", "state", "--components", 2, *mode).stdout)
        assert list(table.columns) == ["z1", "z2", "coverage", "residual", "state"]
        assert list(table.state) == labels
        assert table.coverage[5] == pytest.approx(5 / 6) and table.coverage.drop(5).eq(1).all()


def test_reduce_gives_the_same_from_a_pipe_and_from_spaces_without_a_header(tmp_path):
    rows = plant(700, 5)
    path = save(tmp_path / "t.csv", rows)
    np.savetxt(tmp_path / "t.dat", rows)
    expected = run("reduce", path).stdout
    assert run("reduce", "-", input=path.read_text()).stdout == expected
    assert run("reduce", tmp_path / "t.dat").stdout == expected


def test_reduce_projects_on_unrotated_axes_largest_first(tmp_path):
    path = save(tmp_path / "t.csv", plant(3000, 20))
    wide, narrow = (vectors_of(run("reduce", path, "--components", k).stdout) for k in (3, 1))
    assert list(np.argsort(-wide.var(0))) == [0, 1, 2]
    np.testing.assert_allclose(narrow[:, 0], wide[:, 0], atol=0.05)


def test_a_new_width_is_announced_and_gets_its_own_header(tmp_path):
    path = save(tmp_path / "t.csv", np.vstack([np.ones((500, 12)), plant(1500, 12)]))
    done = run("reduce", path, "--as-live")
    assert "a new epoch starts at row 1000" in done.stderr
    headers = [line for line in done.stdout.splitlines() if line.startswith("z1")]
    assert headers == ["z1,coverage,residual", "z1,z2,z3,coverage,residual"]


def test_a_bad_cell_is_named_and_fails_the_command_but_costs_nothing_else():
    done = run("reduce", "-", input="a,b\n1,2\n2,4\n3,oops\n4,8\n5,9\n", status=1)
    assert 'standard input:4: "oops" in column "b"' in done.stderr
    assert list(table_of(done.stdout).coverage) == [1, 1, 0.5, 1, 1]


@pytest.mark.parametrize("arguments, text, status, cause", [
    (["reduce", "/nonexistent.csv"], "", 1, "/nonexistent.csv: cannot be read"),
    (["reduce", "-"], "a,b\n1,2\n", 1, "too few rows. It has 1, and this needs at least 2"),
    (["reduce", "-", "--components", 3], "1,2\n3,4\n", 1, "3 components need at least as many tags"),
    (["reduce", "-", "--label", "c"], "a,b\n1,2\n", 1, 'no label column "c". The columns are: a, b'),
    (["reduce", "-", "--window", "1"], "", 2, "--window: must be auto, a whole number from 2"),
    (["mi", "-", "--bins", 17], "", 2, "--bins: must be a whole number from 2 to 16"),
    (["tail", "--stream", "s", "--from", "nowhere"], "", 2, "must be HOST:PORT"),
    (["frobnicate"], "", 2, "frobnicate"),
])
def test_a_mistake_is_named_on_standard_error(arguments, text, status, cause):
    done = run(*arguments, input=text, status=status)
    assert cause in done.stderr and done.stdout == ""


def test_clients_say_when_the_port_is_the_wrong_one_or_closed(serve, tmp_path):
    daemon, path = serve(), save(tmp_path / "t.csv", plant(10, 3))
    assert "ingest port" in run("send", path, "--stream", "s", "--to", daemon.publish, status=1).stderr
    assert "publish port" in run("tail", "--stream", "s", "--from", daemon.ingest, status=1).stderr
    daemon.stop()
    assert "cannot connect" in daemon.send(path, "s", status=1).stderr


def test_send_keeps_to_its_rate(serve, tmp_path):
    daemon, start = serve(), time.monotonic()
    daemon.send(save(tmp_path / "t.csv", plant(101, 3)), "s", "--rate", 200)
    assert time.monotonic() - start >= 0.5


def test_serve_checks_its_settings_and_names_a_port_that_is_taken(serve, tmp_path):
    assert "ok" in run("serve", "--config", ROOT / "config/mife.example.yaml", "--check").stdout
    path = tmp_path / "bad.yaml"
    path.write_text("buffer:\n  max_levels: 9\n")
    assert f"{path}:2: buffer.max_levels: must be" in run("serve", "--config", path, status=1).stderr
    path.write_text(f"listen: {{ingest: '{serve().ingest}'}}\nstate_dir: {tmp_path}/state")
    assert "(listen.ingest): Address already in use" in run("serve", "--config", path, status=1).stderr


def test_long_work_shows_progress_on_a_terminal(tmp_path):
    screen, terminal = pty.openpty()
    os.set_blocking(screen, False)
    lines = save(tmp_path / "t.csv", plant(500, 3)).read_bytes()
    with subprocess.Popen([MIFE, "reduce", "-"], stdin=subprocess.PIPE, stdout=subprocess.DEVNULL,
                          stderr=terminal) as process:
        def progress_shows():
            process.stdin.write(lines)
            try:
                return re.search(rb"learning \d+ rows", os.read(screen, 4096))
            except BlockingIOError:
                return None
        eventually(progress_shows)
    assert process.returncode == 0


def test_the_demo_plays_a_file(tmp_path):
    printed = run("demo", save(tmp_path / "t.csv", plant(3000, 12))).stdout
    assert "3000 rows of 12 tags went in, and 3000 vectors of 3 components came out" in printed


@pytest.mark.optimised
def test_the_demo_shows_the_levels_rise_and_fall_in_the_simulated_burst():
    printed = run("demo").stdout
    assert re.search(r"rose to [2-8] of 8 levels .* back at 1", printed)
    assert re.search(r"(\d+) rows of 600 tags went in, and \1 vectors", printed)
    assert re.search(r'alarm 103000, active.*"sensor42" disagrees', printed) and "alarm 103000, passed" in printed


def test_the_demo_stays_for_its_status_page_until_it_is_interrupted(tmp_path):
    command = [MIFE, "demo", save(tmp_path / "t.csv", plant(1000, 5)), "--stay"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as demo:
        try:
            address = next(line for line in demo.stdout if "until Ctrl-C" in line).split("/")[2]
            page = http.client.HTTPConnection(address)

            def rows():
                page.request("GET", "/api/v1/streams")
                return json.load(page.getresponse())["streams"][0]["rows_published"]

            eventually(lambda: rows() > 1000)
            demo.send_signal(signal.SIGINT)
            assert demo.wait(PATIENCE_S) == 0
        finally:
            demo.kill()
