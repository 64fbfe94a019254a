"""The monitor, through the commands and the daemon."""

import json
import re
import signal
import subprocess
import zlib

import numpy as np
import pandas as pd
import pytest

from harness import MIFE, eventually, plant, run, save, table_of
from wire import Consumer, Gateway, generated, names

START = pd.Timestamp("2026-03-01", tz="UTC")


def with_shift(rows, tag, first, end, deviations=6):
    rows = rows.copy()
    rows[first:end, tag] += deviations * np.nanstd(rows[:first, tag], axis=0)
    return rows


def timed(path, rows, first=0):
    return save(path, rows, time=START + pd.to_timedelta(first + np.arange(len(rows)), "s"))


def scores_of(path, *options):
    return table_of(run("watch", path, *options).stdout)


def alarms_in(path, *options):
    return json.loads(run("watch", path, "--alarms", "--json", *options).stdout)


def alarms_of(daemon, *options, stream="s", **more):
    return run("alarms", "--stream", stream, "--from", daemon.http, *options, **more)


def record_of(daemon, *options):
    return json.loads(alarms_of(daemon, "--json", *options).stdout)


def spans(alarms):
    """To the nearest 50 rows."""
    return [tuple(row and 50 * round(row / 50) for row in (alarm["id"], alarm["end_row"])) for alarm in alarms]


def test_a_wrong_sensor_is_one_alarm_with_its_name_and_the_value_that_it_should_have(tmp_path):
    sound = plant(3000, 10, noise=0.1) * 10 + 500
    rows = with_shift(sound, 3, 2000, 2200)
    alarm, = alarms_in(timed(tmp_path / "t.csv", rows))
    assert (alarm["id"], alarm["state"], alarm["kind"]) == (2000, "passed", "sensor")
    assert pd.Timestamp(alarm["start"]) == START + pd.Timedelta(2000, "s") and 2200 < alarm["end_row"] < 2225
    assert 2000 <= alarm["peak_row"] < 2200 and alarm["peak_score"] > 3
    tag = alarm["tags"][0]
    traced = slice(alarm["trace_first_row"], alarm["trace_first_row"] + len(alarm["trace_times"]))
    assert tag["tag"] == "x3" and traced.start <= 1970 and traced.stop >= 2030
    np.testing.assert_allclose(tag["actual_trace"], rows[traced, 3])
    # Least squares on all the other tags is as near as one can get.
    others = np.c_[np.ones(3000), np.delete(sound, 3, axis=1)]
    best = others @ np.linalg.lstsq(others, sound[:, 3], rcond=None)[0]
    assert np.std(tag["expected_trace"] - best[traced]) < 0.5 * np.std(sound[:, 3] - best)

    table = scores_of(tmp_path / "t.csv")
    assert list(table) == ["time", "score", "alarm", "tag"]
    assert table.score[:512].isna().all() and (table.score[512:] > 0).all() and table.tag[512:].notna().all()
    assert list(np.flatnonzero(table.alarm)) == list(range(2001, alarm["end_row"]))
    assert (table.tag[2000:2200] == "x3").all()


def test_a_stop_is_one_alarm_of_the_process_and_a_long_fault_is_not_learned(tmp_path):
    rows = with_shift(plant(30_000, 8), 5, 8000, 28_000, 4)
    rows[3000:5000] = np.random.default_rng(1).normal(-8, 0.01, 8)
    for path in (timed(tmp_path / "timed.csv", rows), save(tmp_path / "plain.csv", rows)):
        stop, fault = alarms = alarms_in(path)
        assert spans(alarms) == [(3000, 5000), (8000, 28_000)]
        assert (stop["kind"], fault["kind"], fault["tags"][0]["tag"]) == ("process", "sensor", "x5")


def test_slow_change_is_followed_and_a_step_after_it_is_not(tmp_path):
    rows = plant(30_000, 8)
    rows += np.linspace(0, 1, len(rows))[:, None] * np.random.default_rng(2).normal(0, 2, 8)
    rows[29_000:, 2] += 8
    assert spans(alarms_in(timed(tmp_path / "t.csv", rows))) == [(29_000, None)]


def test_a_sensor_that_sticks_or_gets_noisy_is_noticed(tmp_path):
    rows = plant(4000, 8, noise=0.1)
    rows[2000:2300, 1] = rows[2000, 1]
    rows[3000:3300, 4] += np.random.default_rng(3).normal(0, 1, 300)
    alarms = alarms_in(save(tmp_path / "t.csv", rows))
    assert spans(alarms) == [(2000, 2300), (3000, 3300)]
    assert [alarm["tags"][0]["tag"] for alarm in alarms] == ["x1", "x4"]


def test_gaps_constants_switches_counters_and_a_stray_code_raise_nothing_and_hide_nothing(tmp_path):
    random, rows = np.random.default_rng(4), plant(6000, 12)
    rows[:, 0], rows[:, 1], rows[:, 2], rows[:, 3] = 7, rows[:, 1] > 0, np.arange(6000), np.nan
    rows[np.arange(6000) % 50 > 0, 4] = np.nan
    rows[:, 5:][random.random((6000, 7)) < 0.05] = np.nan
    rows[2000:3000, 6] = rows[3300:3400, 1:] = np.nan
    rows[100, 7] = -9999
    rows[4000:4200, 7] += 12
    rows[5000:5200, 0] = 8
    alarms = alarms_in(save(tmp_path / "t.csv", rows))
    assert spans(alarms) == [(4000, 4200), (5000, 5200)]
    assert [alarm["tags"][0]["tag"] for alarm in alarms] == ["x7", "x0"]


@pytest.mark.optimised
@pytest.mark.parametrize("tags", [1, 3, 8, 52])
def test_plain_noise_raises_hardly_an_alarm(tmp_path, tags):
    alarms = sum(len(alarms_in(save(tmp_path / "t.csv", plant(10_000, tags, seed=seed)))) for seed in range(4))
    assert alarms <= (4 if tags == 1 else 1)


def test_a_transmitter_that_dies_with_a_wild_value_is_a_short_alarm_and_hides_no_later_fault(tmp_path):
    rows = with_shift(plant(4000, 8, noise=0.05), 5, 3000, 3200, 1)
    rows[2000, 3], rows[2001:, 3] = -500, np.nan
    *dying, fault = alarms_in(save(tmp_path / "t.csv", rows))
    assert spans(dying) in ([], [(2000, 2000)]) and spans([fault]) == [(3000, 3200)]


@pytest.mark.parametrize("first, end", [(0, 300), (1100, 1400), (700, 740)])
def test_a_stop_in_the_history_does_not_blind_the_monitor(tmp_path, first, end):
    rows = with_shift(plant(2400, 8, noise=0.1) + 20, 4, 2200, 2300, 2)
    rows[first:end] = np.random.default_rng(1).normal(0, 0.05, (end - first, 8))
    run("reduce", save(tmp_path / "normal.csv", rows[:2000]), "--save-model", tmp_path / "m")
    assert spans(alarms_in(save(tmp_path / "t.csv", rows[2000:]), "--model", tmp_path / "m")) == [(200, 300)]


def test_a_plant_that_rested_at_first_is_watched_once_it_has_run_for_long(tmp_path):
    rows = with_shift(plant(14_000, 6), 2, 13_000, 13_200, 3)
    rows[:600] = np.random.default_rng(1).normal(-9, 0.01, (600, 6))
    start, *_, fault = alarms_in(save(tmp_path / "t.csv", rows))
    assert (start["id"], start["state"]) == (600, "became_normal") and spans([fault]) == [(13_000, 13_200)]


def test_a_saved_monitor_is_not_replaced_by_one_of_a_few_rows(serve, tmp_path):
    rows = with_shift(plant(3000, 6), 2, 2100, 2150)
    run("reduce", save(tmp_path / "normal.csv", rows[:2000]), "--save-model", tmp_path / "m")
    daemon = serve(f"defaults: {{model: {tmp_path}/m}}")
    daemon.send(save(tmp_path / "t.csv", rows[2000:2300]), "s")
    assert "more rows" in alarms_of(daemon, "--normal", 100, status=1).stderr
    daemon.reload(f"defaults: {{model: {tmp_path}/m, alarms: {{ignore: x0}}}}")
    daemon.send(save(tmp_path / "t.csv", rows[2300:]), "s")
    assert daemon.status("s")["monitor"]["normal_rows"] == 2000 and spans(record_of(daemon)) == [(100, 150)]


def test_a_saved_monitor_watches_from_the_first_row_and_finds_its_tags_by_name(tmp_path):
    rows = with_shift(plant(700, 6), 2, 500, 600)
    run("reduce", save(tmp_path / "normal.csv", rows[:300]), "--save-model", tmp_path / "m")
    later = pd.read_csv(save(tmp_path / "t.csv", rows[300:]))
    table = scores_of(tmp_path / "t.csv", "--model", tmp_path / "m")
    assert table.score.notna().all() and not table.alarm[:200].any() and table.alarm[202:300].all()
    later.iloc[:, ::-1].assign(other=1).to_csv(tmp_path / "t.csv", index=False)
    pd.testing.assert_frame_equal(scores_of(tmp_path / "t.csv", "--model", tmp_path / "m"), table, atol=1e-4)
    later.drop(columns="x4").to_csv(tmp_path / "t.csv", index=False)
    assert 'needs the tag "x4"' in run("watch", tmp_path / "t.csv", "--model", tmp_path / "m", status=1).stderr


def test_too_few_rows_and_a_broken_monitor_are_named(tmp_path):
    assert "no row has a score" in run("watch", save(tmp_path / "t.csv", plant(200, 4))).stderr
    run("reduce", save(tmp_path / "few.csv", plant(30, 4)), "--save-model", tmp_path / "m")
    assert "has no monitor" in run("watch", tmp_path / "t.csv", "--model", tmp_path / "m", status=1).stderr
    run("reduce", tmp_path / "t.csv", "--save-model", tmp_path / "m")
    schema = generated("mife/v1/model")
    whole = schema.ModelFile.FromString((tmp_path / "m").read_bytes())
    for spoil in (lambda monitor: monitor.tags[0].partners.append(4), lambda monitor: monitor.scales.pop(),
                  lambda monitor: setattr(monitor, "slow_limit", np.nan)):
        model = schema.Model.FromString(whole.model)
        spoil(model.monitor)
        body = model.SerializeToString()
        spoiled = schema.ModelFile(kind=whole.kind, format_version=2, model=body, crc32=zlib.crc32(body))
        (tmp_path / "m").write_bytes(spoiled.SerializeToString())
        assert "its monitor break" in run("watch", tmp_path / "t.csv", "--model", tmp_path / "m", status=1).stderr


def test_scores_and_alarms_are_the_same_live_offline_and_after_kills(serve, tmp_path):
    rows = with_shift(with_shift(plant(4000, 8), 1, 1500, 1700), 6, 3000, 3300)
    rows[np.random.default_rng(5).random(rows.shape) < 0.01] = np.nan
    times = START.value + 10**9 * np.arange(len(rows))
    path, daemon = timed(tmp_path / "t.csv", rows), serve("defaults: {checkpoint_after: 20KiB}")
    rows = pd.read_csv(path, float_precision="round_trip").drop(columns="time").to_numpy()
    cuts = [0, 7, 511, 1500, 1501, 1510, 1650, 1707, 3001, 4000]
    for number, (first, end) in enumerate(zip(cuts, cuts[1:])):
        Gateway(daemon, "s", names(8)).rows(rows[first:end], times[first:end]).acknowledged().close()
        if number in (3, 4, 7):
            daemon.restart(signal.SIGTERM if number == 4 else signal.SIGKILL)
    live = table_of(run("tail", "--stream", "s", "--from", daemon.publish, "--start", 0, "--count", 4000,
                        "--scores").stdout)
    columns = ["time", "score", "alarm"]
    pd.testing.assert_frame_equal(live[columns], scores_of(path, "--threads", 2)[columns], check_exact=True)
    record = record_of(daemon)
    assert record == alarms_in(path) and spans(record) == [(1500, 1700), (3000, 3300)]
    sent = [alarm for batch in Consumer(daemon, "s", from_row=0).read_to(4000).batches for alarm in batch.alarms]
    assert [(alarm.start.row, alarm.state) for alarm in sent] == [(1500, 0), (1500, 1), (3000, 0), (3000, 1)]
    assert spans(record_of(daemon, "--since", (START + pd.Timedelta(2000, "s")).isoformat())) == [(3000, 3300)]


def test_an_alarm_shows_in_the_log_the_status_the_metrics_and_to_whoever_follows(serve, tmp_path):
    odd = '=a"b\\{}'
    rows, daemon = with_shift(plant(1500, 6), 0, 1000, 1200), serve()
    gateway = Gateway(daemon, "s", [odd, *names(5)]).rows(rows[:900]).acknowledged()
    with subprocess.Popen([MIFE, "alarms", "--stream", "s", "--from", daemon.http, "--follow", "--json"],
                          stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as following:
        try:
            gateway.rows(rows[900:1100]).acknowledged()
            raised = json.loads(following.stdout.readline())
            assert (raised["state"], raised["tags"][0]["tag"]) == ("active", odd)
            assert "disagrees with the other tags" in eventually(lambda: daemon.findings("s").get("alarm"))
            metrics = daemon.get("/metrics")
            assert 'mife_alarm_active{stream="s"} 1' in metrics and 'tag="=a\\"b\\\\{}"' in metrics
            gateway.rows(rows[1100:]).acknowledged()
            assert json.loads(following.stdout.readline())["state"] == "passed"
        finally:
            following.kill()
    assert "alarm 1000, passed" in eventually(lambda: daemon.findings("s").get("last_alarm"))
    assert daemon.status("s")["monitor"]["alarms"] == 1 and 'mife_alarms_total{stream="s"} 1' in daemon.get("/metrics")
    assert re.findall(r"stream s: alarm 1000, (\w+)", daemon.log()) == ["active", "passed"]
    assert alarms_of(daemon).stdout.startswith("alarm 1000, passed, from 20")


@pytest.mark.parametrize("marked_after", [60, 700])
def test_what_an_operator_calls_normal_is_learned_and_other_faults_still_show(serve, marked_after):
    rows, daemon = plant(9000, 8), serve()
    other_mode = np.random.default_rng(6).normal(0, 4, 8)
    for first, end in ((3000, 5000), (6000, 7000)):
        rows[first:end] += other_mode
    rows[8000:8200, 2] += 12
    gateway = Gateway(daemon, "s", names(8)).rows(rows[:3000 + marked_after]).acknowledged()
    assert "there is no alarm 5" in alarms_of(daemon, "--normal", 5, status=1).stderr
    assert "marked_normal" in alarms_of(daemon, "--normal", 3000).stdout
    daemon.restart(signal.SIGKILL)
    gateway.close()
    Gateway(daemon, "s", names(8)).rows(rows[3000 + marked_after:]).acknowledged().close()
    marked, *changeovers, fault = record_of(daemon)
    assert all(alarm["end_row"] - alarm["id"] < 20 and alarm["id"] % 2000 == 1000 for alarm in changeovers)
    assert (marked["state"], marked["end_row"]) == ("marked_normal", 3000 + marked_after)
    assert spans([fault]) == [(8000, 8200)]


def test_history_sent_as_normal_is_learned_whatever_it_holds_and_the_stream_then_watches(serve, tmp_path):
    rows, daemon = plant(4000, 8), serve()
    for first, end in ((1500, 2300), (3200, 3400)):
        rows[first:end] += np.random.default_rng(6).normal(0, 4, 8)
    rows[3700:3800, 2] += 12
    daemon.send(timed(tmp_path / "t.csv", rows[:3000]), "s", "--normal")
    assert daemon.status("s")["monitor"]["normal_rows"] == 3000
    daemon.send(timed(tmp_path / "t.csv", rows[3000:], 90_000), "s")
    assert spans(record_of(daemon)) == [(3700, 3800)]
    daemon.model("export", "s", tmp_path / "m")
    assert spans(alarms_in(tmp_path / "t.csv", "--model", tmp_path / "m")) == [(700, 800)]


def test_the_settings_scale_the_score_leave_tags_out_and_turn_the_monitor_off(serve, tmp_path):
    path = save(tmp_path / "t.csv", with_shift(plant(1500, 6), 3, 1000, 1500))
    daemon = serve("streams: {quiet: {alarms: {ignore: 'x3*'}}, dull: {alarms: {sensitivity: 0.01}},"
                   " blind: {alarms: false}}")
    for stream in ("s", "quiet", "dull", "blind"):
        daemon.send(path, stream)
    monitors = {stream: daemon.status(stream)["monitor"] for stream in ("s", "quiet", "dull", "blind")}
    assert monitors.pop("blind") is None
    assert [(m["watched_tags"], m["alarms"]) for m in monitors.values()] == [(6, 1), (5, 0), (6, 0)]
    daemon.reload("defaults: {alarms: false}")
    daemon.send(path, "s")
    assert [(alarm["state"], alarm["end_row"]) for alarm in record_of(daemon)] == [("given_up", 1500)]
    assert "sensitivity" in daemon.reload("defaults: {alarms: {sensitivity: 0}}")


def test_the_record_keeps_the_last_500_alarms(serve, tmp_path):
    rows, daemon = plant(2000 + 520 * 63, 3, drivers=1), serve()
    rows[2000:, 0] += 30 * (np.arange(520 * 63) % 63 < 3)
    Gateway(daemon, "s", names(3)).rows(rows).acknowledged().close()
    assert [alarm["id"] for alarm in record_of(daemon)] == list(range(2000 + 20 * 63, len(rows), 63))
    assert "no longer kept" in alarms_of(daemon, "--normal", 2000 + 20 * 63, status=1).stderr
    assert len(alarms_in(save(tmp_path / "t.csv", rows))) == 520
