import os
import random
import resource
import shutil
import signal
import subprocess
import time
import urllib.error

import numpy as np
import pytest

from harness import MIFE, eventually, plant, run, save, table_of, without_time
from wire import Consumer, Gateway, names

KILLS = int(os.environ.get("MIFE_KILLS", 20))
TAGS = names(12)


def start(*arguments, output):
    with open(output, "w") as file:
        return subprocess.Popen([MIFE, *map(str, arguments)], stdout=file, stderr=subprocess.DEVNULL)


def health(daemon):
    try:
        return daemon.get("/healthz")
    except urllib.error.HTTPError as error:
        return error.read().decode()


def test_kills_at_random_moments_lose_and_double_nothing(serve, tmp_path):
    """One stream has one source. Another has two, whose rows are told apart by their times."""
    daemon = serve("defaults: {window: 100, components: 3, memory: 2000, checkpoint_after: 64KiB, recent: 16KiB}")
    rows, first_time = 1500 * KILLS, 1_800_000_000
    files = [save(tmp_path / f"{n}.csv", plant(rows, 12, seed=n).round(4), time=first_time + n * rows + np.arange(rows))
             for n in range(2)]
    feeds = [(files[0], "alone"), (files[0], "shared"), (files[1], "shared")]
    tails = [("alone", rows), ("shared", 2 * rows), ("shared", 2 * rows)]
    peers = [start("tail", "--stream", name, "--from", daemon.publish, "--start", 0, "--count", count,
                   output=tmp_path / f"tail{n}") for n, (name, count) in enumerate(tails)]
    peers += [start("send", path, "--stream", name, "--to", daemon.ingest, "--rate", 4000, "--batch", 13,
                    output=os.devnull) for path, name in feeds]
    try:
        eventually(lambda: all((tmp_path / f"tail{n}").stat().st_size for n in range(3)))
        moments, under_load = random.Random(1), 0
        for _ in range(KILLS):
            time.sleep(moments.uniform(0, 0.2))
            under_load += peers[-1].poll() is None
            daemon.restart(signal.SIGKILL)
        assert [peer.wait(300) for peer in peers] == [0] * 6
    finally:
        for peer in peers:
            peer.kill()
    print("kills under load:", under_load)
    assert under_load >= KILLS // 2

    alone, shared, shared_again = ((tmp_path / f"tail{n}").read_text() for n in range(3))
    assert alone == run("reduce", files[0], "--as-live", "--window", 100, "--components", 3, "--memory", 2000).stdout
    assert shared == shared_again == daemon.tail("shared", 2 * rows).stdout
    seconds = table_of(shared, parse_dates=["time"]).time.astype("int64").to_numpy() // 10**9 - first_time
    assert list(seconds[seconds < rows]) + list(seconds[seconds >= rows]) == list(range(2 * rows))
    assert daemon.status("shared")["rows_in"] == 2 * rows and daemon.status("shared")["damage"] == []


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL])
def test_a_restart_in_mid_window_changes_nothing_and_a_run_resumes(serve, stop):
    daemon, rows = serve(), plant(1700, 12)
    Gateway(daemon, "unbroken", TAGS).rows(rows).acknowledged()
    for part in np.split(rows, [200, 1100]):
        gateway = Gateway(daemon, "s", TAGS).rows(part).acknowledged()
        daemon.restart(stop)
    assert Gateway(daemon, "s", TAGS).welcome.last_sequence == gateway.sequence == 3
    broken, unbroken = (Consumer(daemon, name, from_row=0).read_to(1700).vectors() for name in ("s", "unbroken"))
    np.testing.assert_array_equal(broken, unbroken)


def test_a_second_file_is_not_taken_for_a_resend_of_the_first(serve, tmp_path):
    daemon, path = serve(), save(tmp_path / "t.csv", plant(600, 3))
    daemon.send(path, "s")
    daemon.send(path, "s")
    assert daemon.status("s")["rows_in"] == 1200


def test_old_journal_and_vectors_are_deleted_and_a_late_consumer_gets_a_gap(serve):
    daemon = serve("defaults: {components: 2, keep: 1MiB, recent: 1KiB, checkpoint_after: 1MiB, window: 5000}")
    gateway, rows = Gateway(daemon, "s", TAGS), plant(5000, 12)
    for _ in range(150):
        gateway.rows(rows).acknowledged()
    size = lambda: sum(file.stat().st_size for file in daemon.state.rglob("*") if file.is_file())  # noqa: E731
    eventually(lambda: daemon.status("s")["rows_published"] == 750_000)
    time.sleep(1.2)
    eventually(lambda: size() < 30e6)
    eventually(lambda: Consumer(daemon, "s", from_row=0).read().HasField("gap"))
    late = Consumer(daemon, "s", from_row=0).read_to(750_000)
    row_bytes = 29  # Two components, the time, coverage, residual, score and whether it is in alarm.
    assert len(late.vectors()) * row_bytes > 1 << 20


def test_a_consumer_of_a_wiped_stream_or_from_beyond_its_end_gets_an_error(serve):
    daemon = serve()
    Gateway(daemon, "s", TAGS).rows(plant(600, 12)).acknowledged()
    epoch = Consumer(daemon, "s", from_row=0).read_to(600).batches[0].epoch
    daemon.restart()
    assert Consumer(daemon, "s", from_row=550, epoch=epoch).read_to(600).batches[0].epoch == epoch
    assert "which has 600 rows" in Consumer(daemon, "s", from_row=601).first.error.message
    daemon.restart(between=lambda: shutil.rmtree(daemon.state))
    Gateway(daemon, "s", TAGS).rows(plant(600, 12)).acknowledged()
    assert "started over" in Consumer(daemon, "s", from_row=550, epoch=epoch).first.error.message


def spoil(path, share=0.5):
    content = bytearray(path.read_bytes())
    content[int(len(content) * share)] ^= 0xFF
    path.write_bytes(content)


def filled(daemon):
    gateway = Gateway(daemon, "s", TAGS)
    for seed in range(11):
        gateway.rows(plant(100, 12, seed=0)[::-1] + seed / 100).acknowledged()
    return Consumer(daemon, "s", from_row=0).read_to(1100)


def test_a_torn_tail_is_cut_off_and_damage_is_set_aside_with_the_rows_that_it_cost(serve):
    daemon = serve("defaults: {components: 3}")
    filled(daemon)
    folder = daemon.state / "streams/s"

    def harm():
        (journal,) = (folder / "journal").iterdir()
        spoil(journal, 0.6)
        journal.write_bytes(journal.read_bytes() + journal.read_bytes()[16:200])
        shutil.rmtree(folder / "vectors", ignore_errors=True)

    daemon.restart(signal.SIGKILL, between=harm)
    assert "lost 100 rows, 600 to 699" in daemon.log() and len(list((folder / "damaged").iterdir())) == 1
    assert [(gap.first_row, gap.rows) for gap in Consumer(daemon, "s", from_row=0).read_to(1100).gaps] == [(600, 100)]
    assert Gateway(daemon, "s", TAGS).welcome.last_sequence == 11


def test_the_numbers_of_rows_lost_at_the_journals_end_are_not_used_again(serve):
    daemon = serve("defaults: {components: 3}")
    filled(daemon)
    folder = daemon.state / "streams/s"
    daemon.restart(signal.SIGKILL, between=lambda: [spoil(min((folder / "journal").iterdir()), 0.97),
                                                    shutil.rmtree(folder / "vectors", ignore_errors=True)])
    assert "lost up to 100 rows, 1000 to 1099" in daemon.log()
    Gateway(daemon, "s", TAGS, run=2).rows(plant(1, 12)).acknowledged()
    assert Consumer(daemon, "s", from_row=1000).read_to(1101).batches[0].first_row == 1100


def test_damaged_vectors_become_a_gap_and_a_damaged_checkpoint_a_new_epoch(serve):
    daemon = serve("defaults: {components: 3}")
    before, folder = filled(daemon), daemon.state / "streams/s"
    daemon.restart(between=lambda: [spoil(folder / "checkpoint"), spoil(min((folder / "vectors").iterdir()), 0.1)])
    assert "a new epoch starts at row 1100" in daemon.log()
    Gateway(daemon, "s", TAGS, run=2).rows(plant(500, 12)).acknowledged()
    after = Consumer(daemon, "s", from_row=0).read_to(1600)
    assert [(gap.first_row, gap.rows) for gap in after.gaps] == [(0, 500)]
    assert after.batches[:-1] == before.batches[1:] and after.batches[-1].epoch != before.batches[-1].epoch
    assert len(list((folder / "damaged").iterdir())) == 2
    assert Gateway(daemon, "s", TAGS).welcome.last_sequence == 11
    eventually(lambda: "Rows 0 to 499 have no vectors" in daemon.status("s")["damage"][-1])


def test_a_file_size_limit_holds_senders_back_shows_in_health_and_clears(serve):
    daemon = serve()
    gateway = Gateway(daemon, "s", TAGS).rows(plant(600, 12)).acknowledged()
    Consumer(daemon, "s", from_row=0).read_to(600)
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (70_000, resource.RLIM_INFINITY))
    gateway.rows(plant(600, 12))
    eventually(lambda: "File too large, so senders are held back" in health(daemon))
    gateway.rows(plant(600, 12))
    eventually(lambda: daemon.status("s")["buffer"]["senders_held"] == 1)
    assert daemon.status("s")["rows_published"] == 600, "only synced input is published"
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    gateway.acknowledged()
    assert not Consumer(daemon, "s", from_row=0).read_to(1800).gaps and health(daemon) == "ok\n"


@pytest.fixture
def small_disk(tmp_path):
    folder = tmp_path / "daemon0/state"
    folder.mkdir(parents=True)
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=8m", "tmpfs", folder], capture_output=True).returncode:
        pytest.skip("mounting a small file system needs root")
    yield folder
    subprocess.run(["umount", "--lazy", folder], check=True)


def test_a_daemon_restarts_on_a_full_disk_and_goes_on_when_there_is_room(small_disk, serve, tmp_path):
    daemon, path = serve(), save(tmp_path / "t.csv", plant(30_000, 12))
    (small_disk / "ballast").write_bytes(bytes(7 << 20))
    sender = start("send", path, "--stream", "s", "--to", daemon.ingest, "--batch", 500, output=os.devnull)
    try:
        for stop in (signal.SIGKILL, signal.SIGTERM):
            eventually(lambda: "No space left on device" in health(daemon))
            daemon.restart(stop)
        (small_disk / "ballast").unlink()
        assert sender.wait(60) == 0
    finally:
        sender.kill()
    assert without_time(daemon.tail("s", 30_000).stdout) == run("reduce", path, "--as-live").stdout.splitlines()
    eventually(lambda: health(daemon) == "ok\n")


def test_a_second_daemon_on_the_same_directory_is_refused(serve, tmp_path):
    daemon = serve()
    assert "is in use by another daemon" in run("serve", "--config", daemon.config, status=1).stderr


@pytest.mark.parametrize("change, cause", [
    ("method: pca", "it has method mi, and the settings ask for pca"),
    ("bins: 4", "it has 8 bins, and the settings ask for 4"),
    ("components: 2", "it has 3 components, and the settings ask for 2"),
    ("tags: [x1, x0]", 'it has the tag "x2", which the settings leave out'),
])
def test_settings_that_do_not_fit_the_stored_model_are_refused_until_it_is_relearned(serve, change, cause):
    daemon = serve()
    before = filled(daemon)
    daemon.stop()
    daemon.config.write_text(daemon.config.read_text() + f"streams: {{s: {{{change}}}}}\n")
    refusal = run("serve", "--config", daemon.config, status=1).stderr
    assert cause in refusal and "--relearn s" in refusal
    daemon.start("--relearn", "s")
    Gateway(daemon, "s", TAGS).rows(plant(500, 12)).acknowledged()
    daemon.restart(signal.SIGKILL)
    after = Consumer(daemon, "s", from_row=0).read_to(1600)
    assert after.batches[:-1] == before.batches and after.batches[-1].epoch == before.batches[-1].epoch + 1


def test_settings_that_the_model_can_take_apply_from_the_restart_on(serve):
    daemon = serve()
    last = filled(daemon).batches[-1]
    changed = daemon.config.read_text() + "defaults: {window: 50, components: 3, memory: 500}\n"
    daemon.restart(signal.SIGKILL, between=lambda: daemon.config.write_text(changed))
    Gateway(daemon, "s", TAGS).rows(plant(200, 12)).acknowledged()
    batches = Consumer(daemon, "s", from_row=1100).read_to(1300).batches
    assert [len(batch.time_ns) for batch in batches] == [50] * 4 and batches[-1].epoch == last.epoch
