"""`mife tail` and the Python package, reading by time."""

import signal
import subprocess
import time
from datetime import datetime, timedelta, timezone

import numpy as np
import pandas as pd
import pytest

import mife
from harness import MIFE, PATIENCE_S, Daemon, eventually, plant, run, table_of
from stored_state import LoneNats
from wire import Consumer, Gateway, names

PATIENT = mife.Patience(PATIENCE_S, PATIENCE_S, PATIENCE_S)
ON_DISK = "defaults: {components: 3, window: 100, recent: 1KiB}"
SECOND = 10**9
MARCH = pd.Timestamp("2024-03-20").value


def send(daemon, first, end, origin=MARCH):
    """Row N is N seconds after the origin."""
    with mife.Gateway(daemon.ingest, "s", names(6), patience=PATIENT) as gateway:
        gateway.send(plant(end, 6)[first:], origin + SECOND * np.arange(first, end))
    Consumer(daemon, "s", from_row=end - 1).read_to(end).close()


def rows_in(printed, origin=MARCH):
    times = table_of(printed, parse_dates=["time"])["time"].values.astype(np.int64) if printed else []
    return [(one - origin) // SECOND for one in times]


def tail(daemon, *options, **more):
    return run("tail", "--stream", "s", "--from", daemon.publish, *options, **more)


def subscribe(daemon, start=None, **options):
    return mife.subscribe(daemon.publish, "s", start, patience=PATIENT, **options)


def rows_of(batches):
    return [batch.first_row + row for batch in batches for row in range(len(batch))]


def test_tail_reads_from_a_time_up_to_a_time_and_ends_by_itself(serve):
    daemon = serve(ON_DISK)
    assert tail(daemon, "--until", "now").stdout == ""
    send(daemon, 0, 900)
    daemon.restart()
    for options, rows in ((("--since", "2024-03-20T00:02:03", "--until", "20.03.2024 00:10"), range(123, 600)),
                          (("--since", "2024-03-20 01:13:20.5+01:00", "--until", "now"), range(801, 900)),
                          (("--since", "2000-01-01", "--count", 3), range(3)),
                          (("--since", "2024-03-20", "--start", 898, "--until", "1h"), range(898, 900)),
                          (("--until", "2024-03-20 00:00:05"), range(5)),
                          (("--until", "2024-03-20"), []),
                          (("--since", "2025-01-01", "--until", "now"), [])):
        done = tail(daemon, *options)
        assert (rows_in(done.stdout), done.stderr) == (list(rows), ""), options
    assert "--since: must be a date whose day" in tail(daemon, "--since", "03/04/2024", status=2).stderr
    assert "--until: must be a date such as" in tail(daemon, "--until", "soon", status=2).stderr


def test_python_reads_from_a_time_up_to_a_time(serve):
    daemon = serve(ON_DISK)
    send(daemon, 0, 900)
    for options, rows in (({"since": datetime(2024, 3, 20, 0, 2, 3), "until": MARCH + 600 * SECOND}, range(123, 600)),
                          ({"since": pd.Timestamp("2024-03-20 01:13:20.5+01:00"), "until": "now"}, range(801, 900)),
                          ({"since": np.datetime64("2000-01-01"), "stop": 3}, range(3)),
                          ({"since": MARCH, "start": 898, "until": timedelta(hours=1)}, range(898, 900)),
                          ({"until": MARCH + 100 * SECOND}, range(100)),
                          ({"until": MARCH}, []),
                          ({"since": datetime(2025, 1, 1), "stop": "now"}, [])):
        batches = list(subscribe(daemon, **options))
        assert rows_of(batches) == list(rows) and all(map(len, batches)), options
    first_part = subscribe(daemon, until=MARCH + 250 * SECOND)
    assert rows_of(first_part) + rows_of(subscribe(daemon, first_part.position, stop="now")) == list(range(900))
    for wrong in ({"since": "2h"}, {"until": "soon"}, {"since": 1.7e9}, {"since": [1]}, {"since": timedelta(-1)}):
        with pytest.raises((TypeError, ValueError)):
            subscribe(daemon, **wrong)


def test_a_duration_counts_back_from_now(serve):
    daemon, now = serve(ON_DISK), time.time_ns()
    send(daemon, 0, 100, now - 20_000 * SECOND)
    send(daemon, 100, 200, now - 2000 * SECOND)
    assert len(table_of(tail(daemon, "--since", "2h", "--until", "now").stdout)) == 100
    for since in (timedelta(hours=2), np.timedelta64(2, "h"), pd.Timedelta("2h")):
        assert rows_of(subscribe(daemon, since=since, until="now")) == list(range(100, 200))


def test_a_time_that_passes_on_the_clock_ends_the_reading_of_a_stream_that_has_stopped(serve):
    daemon = serve(ON_DISK)
    send(daemon, 0, 100)
    soon = datetime.now(timezone.utc) + timedelta(seconds=0.5)
    subscription = subscribe(daemon, until=soon)
    assert rows_in(tail(daemon, "--until", soon.isoformat()).stdout) == rows_of(subscription) == list(range(100))


def test_a_time_that_is_yet_to_come_is_awaited_through_a_restart(serve, tmp_path):
    daemon, notes = serve(ON_DISK), tmp_path / "notes"
    subscription = subscribe(daemon, since=MARCH + 250 * SECOND, stop=260)
    with notes.open("w") as errors:
        process = subprocess.Popen([MIFE, "tail", "--stream", "s", "--from", daemon.publish, "--count", "10",
                                    "--since", "2024-03-20 00:04:10"], stdout=subprocess.PIPE, stderr=errors, text=True)
    try:
        eventually(lambda: "waiting for stream s to reach 2024-03-20T00:04:10Z" in notes.read_text())
        send(daemon, 0, 200)
        daemon.restart(signal.SIGKILL)
        send(daemon, 200, 300)
        assert rows_in(process.communicate(timeout=PATIENCE_S)[0]) == rows_of(subscription) == list(range(250, 260))
    finally:
        process.kill()


def test_a_time_before_all_that_is_kept_starts_with_no_gap(serve):
    daemon = serve(f"journal: false\n{ON_DISK}")
    send(daemon, 0, 500)
    done = tail(daemon, "--since", "2024-03-20", "--until", "now")
    rows = rows_in(done.stdout)
    assert rows == list(range(rows[0], 500)) and rows[0] > 0 and not done.stderr
    assert daemon.status("s")["gaps"] == 0


@pytest.mark.cluster
def test_any_daemon_of_a_cluster_seeks_in_what_a_former_owner_stored(tmp_path):
    nats, daemons = LoneNats(tmp_path / "nats"), []
    try:
        daemons.append(Daemon(tmp_path / "a", nats.settings("a") + ON_DISK))
        Gateway(daemons[0], "s", names(6)).rows(plant(900, 6), MARCH + SECOND * np.arange(900)).acknowledged().close()
        Consumer(daemons[0], "s", from_row=899).read_to(900).close()
        daemons += [Daemon(tmp_path / node, nats.settings(node) + ON_DISK) for node in "bc"]
        daemons.pop(0).stop()
        for daemon in daemons:
            assert rows_in(tail(daemon, "--since", "2024-03-20 00:02:03", "--count", 5).stdout) == list(range(123, 128))
            alarms = mife.subscribe_alarms(daemon.publish, "s", since=MARCH, stop=900, patience=PATIENT)
            assert list(alarms) == [] and alarms.position.row == 900
    finally:
        try:
            for daemon in daemons:
                daemon.stop()
        finally:
            nats.stop()
