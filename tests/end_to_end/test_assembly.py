"""Readings of any pace, from history and live, end in the rows of their own times."""

import concurrent.futures
import resource
import signal
import time
import urllib.error

import numpy as np
import paho.mqtt.publish
import pandas as pd
import pytest

from harness import eventually, plant, run, save, shared, table_of
from test_gateways import subscribed, subscription
from wire import Consumer, Gateway, frame, names, pb

START_S = 1_767_225_600
SMALL = "defaults: {window: 50, components: 2%s}\n"


def long_file(path, values, pace_s):
    path.write_text("time,tag,value\n" + "".join(
        f"{pd.Timestamp(START_S + row * pace_s, unit='s')},x{tag},{value}\n"
        for row, scan in enumerate(values) for tag, value in enumerate(scan)))
    return path


def wide_file(path, values, pace_s=60):
    times = pd.to_datetime(START_S + pace_s * np.arange(len(values)), unit="s")
    pd.DataFrame(values, pd.Index(times, name="time")).add_prefix("x").to_csv(path)
    return path


def lines(values, first_s, pace_s=1):
    return "".join(f"pump {','.join(f'x{tag}={value}' for tag, value in enumerate(scan))} {first_s + row * pace_s}\n"
                   for row, scan in enumerate(values))


def outcomes(daemon, stream="s"):
    sources = daemon.status(stream)["sources"]
    assert all(sum(source["outcomes"].values()) == source["readings"] for source in sources)
    return {source["name"]: {key: count for key, count in source["outcomes"].items() if count} for source in sources}


@pytest.mark.parametrize("pace_s", [300, 600])
def test_scans_minutes_apart_give_a_vector_each_and_the_period_is_shown_and_kept(serve, tmp_path, pace_s):
    daemon, path = serve(), long_file(tmp_path / "t.csv", plant(600, 4), pace_s)
    daemon.send(path, "s")
    printed = run("reduce", path, "--as-live").stdout
    assert daemon.tail("s", 600).stdout == printed and len(table_of(printed)) == 600
    assert table_of(printed).time[0] == "2026-01-01T00:00:00.000000000Z"
    daemon.restart(signal.SIGKILL)
    assert daemon.status("s")["period_s"] == pace_s and outcomes(daemon) == {"mife-send": {"in_rows": 2400}}
    assert f"s: a row for every {pace_s} s" in run("status", "--from", daemon.http).stdout


def test_a_ten_minute_export_keeps_its_first_scan():
    assert len(table_of(run("reduce", shared("data/cases/ten_minute_long.csv")).stdout)) == 8


def test_send_gives_a_new_stream_its_period_or_says_why_not(serve, tmp_path):
    daemon, path = serve(), long_file(tmp_path / "t.csv", plant(60, 4), 60)
    daemon.send(path, "s", "--period", "5min")
    eventually(lambda: (daemon.status("s")["period_s"], daemon.status("s")["rows_published"]) == (300, 12))
    assert "a row for every 300 s" in daemon.send(path, "s", "--period", "1min", status=1).stderr
    assert "--period" in daemon.send(save(tmp_path / "w.csv", plant(9, 4)), "w", "--period", "1s", status=1).stderr


@pytest.mark.parametrize("history", [wide_file, long_file])
def test_live_readings_continue_a_history_under_other_names(serve, tmp_path, history):
    daemon, values = serve(SMALL % ", wait: 200ms, rename: {'pump.*': '*'}"), plant(160, 4).round(3)
    daemon.send(history(tmp_path / "history.csv", values[:100], 60), "s")
    assert daemon.post("/write?db=s&precision=s", lines(values[100:], START_S + 6000, 60))[0] == 204
    whole = run("reduce", wide_file(tmp_path / "all.csv", values), "--as-live", "--window", 50, "--components", 2)
    assert daemon.tail("s", 160).stdout == whole.stdout

    assert "none of its readings is in a row" in daemon.send(tmp_path / "history.csv", "s", status=1).stderr
    assert len(table_of(run("late", "--stream", "s", "--from", daemon.http).stdout)) == 400
    later = daemon.send(history(tmp_path / "more.csv", plant(170, 4), 60), "s")
    assert "640 readings are in no row" in later.stderr
    eventually(lambda: daemon.status("s")["rows_published"] == 170)


def test_rows_without_times_and_readings_do_not_mix(serve):
    daemon = serve()
    Gateway(daemon, "rows", names(2)).rows(plant(5, 2)).acknowledged()
    assert "without times" in daemon.post("/write?db=rows", "m a=1")[1]
    assert daemon.post("/write?db=readings", "m a=1")[0] == 204
    assert "times" in Gateway(daemon, "readings", names(2)).rows(plant(5, 2)).error()


def test_a_saved_model_whose_names_do_not_match_fails_health_and_shows_the_nearest(serve, tmp_path):
    values = plant(300, 4)
    run("reduce", save(tmp_path / "t.csv", values), "--save-model", tmp_path / "m")
    settings = f"defaults: {{model: {tmp_path}/m, wait: 100ms%s}}"
    daemon = serve(settings % "")
    daemon.post("/write?db=s&precision=s", lines(values[:20], START_S))
    assert '"x1" (nearest: "pump.x1")' in eventually(lambda: daemon.findings("s").get("wrong_tags"))
    with pytest.raises(urllib.error.HTTPError, match="503"):
        daemon.get("/healthz")
    daemon.reload(settings % ", rename: {'pump.*': '*'}")
    daemon.post("/write?db=s&precision=s", lines(values[20:], START_S + 20))
    assert set(Consumer(daemon, "s", from_row=20).read_to(300).coverage()) == {1}
    eventually(lambda: "wrong_tags" not in daemon.findings("s"))


def scans(gateway, rows, tags):
    """Packed by hand, since the Python library copies values one at a time."""
    times = (START_S + np.repeat(rows, tags)) * 10**9
    columns = b"".join(bytes([tag]) if tag < 128 else bytes([tag & 127 | 128, tag >> 7]) for tag in range(tags))
    body = (b"\x0a" + frame(columns * len(rows)) + b"\x12" + frame(times.astype("<i8").tobytes()) +
            b"\x1a" + frame(np.random.default_rng(rows[0]).normal(size=len(times)).tobytes()))
    gateway.sequence += 1
    request = b"\x1a" + frame(body) + pb.IngestRequest(sequence=gateway.sequence).SerializeToString()
    return gateway.write(frame(request)).acknowledged()


def two_gateways(daemon, tags):
    return [Gateway(daemon, "s", [f"{source}{tag}" for tag in range(tags)], source=source) for source in "ab"]


def test_after_a_restart_rows_wait_for_the_second_gateways_backlog(serve):
    daemon = serve(SMALL % ", wait: 500ms")
    for gateway in (connected := two_gateways(daemon, 20)):
        scans(gateway, range(10), 20)
    daemon.restart()
    for gateway in connected:
        gateway.close()
    a, b = two_gateways(daemon, 20)
    scans(a, range(10, 3600), 20)
    eventually(lambda: '"b", which is behind' in daemon.findings("s").get("waiting", ""))
    time.sleep(2.5)
    scans(b, range(10, 3600), 20)
    assert set(Consumer(daemon, "s", from_row=0).read_to(3600).coverage()) == {1}
    eventually(lambda: outcomes(daemon) == {"a": {"in_rows": 72_000}, "b": {"in_rows": 72_000}})


@pytest.mark.optimised
def test_a_fast_backlog_is_held_back_for_a_slow_one(serve):
    daemon, rows = serve("defaults: {components: 2, bins: 2, window: 2000}"), 20_000
    a, b = two_gateways(daemon, 500)
    for gateway in (a, b):
        scans(gateway, range(10), 500)
    with concurrent.futures.ThreadPoolExecutor() as pool:
        fast = pool.submit(lambda: [scans(a, range(first, first + 200), 500) for first in range(10, rows, 200)])
        time.sleep(3)
        assert not fast.done() and daemon.status("s")["waiting_readings"] < 4_000_000
        for first in range(10, rows, 200):
            scans(b, range(first, first + 200), 500)
        fast.result()
    for gateway in (a, b):
        gateway.flush().acknowledged()
    eventually(lambda: outcomes(daemon) == {source: {"in_rows": 500 * (rows + 10)} for source in "ab"})


@pytest.mark.parametrize("obstacle", ["a full disk", "a halted daemon"])
def test_time_in_which_the_daemon_takes_nothing_makes_no_reading_late(serve, obstacle):
    daemon, began = serve("defaults: {wait: 2500ms, period: 100ms}"), time.time_ns()

    def send(source):
        gateway, sent = Gateway(daemon, "s", [source], source=source), 0
        while sent < 110:
            due = min(110, (time.time_ns() - began) // 10**8)
            if due > sent:
                gateway.readings([(0, began + step * 10**8, step) for step in range(sent, due)]).acknowledged()
            sent = due
            time.sleep(0.1 if source == "a" else 0.7)

    with concurrent.futures.ThreadPoolExecutor() as pool:
        sending = [pool.submit(send, source) for source in "ab"]
        time.sleep(2)
        if obstacle == "a full disk":
            resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (1, resource.RLIM_INFINITY))
        else:
            daemon.process.send_signal(signal.SIGSTOP)
        time.sleep(7)
        resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        daemon.process.send_signal(signal.SIGCONT)
        for sender in sending:
            sender.result()
    eventually(lambda: daemon.status("s")["waiting_readings"] == 0)
    eventually(lambda: outcomes(daemon) == {"a": {"in_rows": 110}, "b": {"in_rows": 110}})


def test_clocks_that_lead_lag_or_count_seconds_are_named(serve):
    daemon, now = serve("defaults: {wait: 100ms}"), int(time.time())
    status, body = daemon.post("/write?db=seconds", f"m v=1 {now}")
    assert status == 400 and "`precision`" in body and "s for ns" in body
    assert "`precision`" in eventually(lambda: daemon.findings("seconds").get("time_unit"))
    assert daemon.status("seconds")["waiting_readings"] == 0

    daemon.post("/write?db=s&precision=s&source=good", lines(plant(9, 2), now - 20))
    eventually(lambda: daemon.status("s")["rows_in"] == 9)
    daemon.post("/write?db=s&precision=s&source=early", f"early v=1 {now + 180}")
    for step in range(3):
        daemon.post("/write?db=s&precision=s&source=slow", f"slow v={step} {now - 600 + step}")
        time.sleep(0.1)  # A burst could be a resend.
    assert '"slow"' in eventually(lambda: daemon.findings("s").get("source_late"))
    assert '"early" is 1' in daemon.findings("s")["clock_leads"]


def test_a_retained_value_does_not_come_back_and_queued_numbers_are_counted_and_kept(serve, broker):
    paho.mqtt.publish.single("s/t", "1", 1, True, "127.0.0.1", broker.port)
    daemon = serve("defaults: {period: 1h, wait: 0s}\nmqtt:\n" + subscription("s", broker, "number"))
    subscribed(daemon, "s")
    daemon.restart(between=lambda: broker.publish([("s/t", str(value)) for value in range(2, 7)]))
    eventually(lambda: outcomes(daemon).get("s") == {"waiting": 6, "repeated": 1})
    Gateway(daemon, "s", ["s/t"]).flush().acknowledged()
    eventually(lambda: outcomes(daemon)["s"].get("superseded", 0) >= 4 and "waiting" not in outcomes(daemon)["s"])
    assert pb.Sample.FromString(daemon.get_bytes("/api/v1/streams/s/sample")).values[-1] == 6
    late = table_of(run("late", "--stream", "s", "--from", daemon.http).stdout)
    assert set(late.reason) == {"superseded"} and len(late) == outcomes(daemon)["s"]["superseded"]
