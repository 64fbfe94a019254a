"""The Python package's Gateway and subscribe, against a real daemon."""

import json
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta, timezone

import numpy as np
import pandas as pd
import pytest

import mife
import wire
from harness import PATIENCE_S, plant, table_of

PATIENT = mife.Patience(PATIENCE_S, PATIENCE_S, PATIENCE_S)
SMALL = "defaults: {components: 3, window: 100}"
TAGS = wire.names(6)


def gateway_to(daemon, stream="s", tags=TAGS, **options):
    return mife.Gateway(daemon.ingest, stream, tags, patience=PATIENT, **options)


def subscribe(daemon, start=0, stream="s", **options):
    return mife.subscribe(daemon.publish, stream, start, patience=PATIENT, **options)


def send(daemon, rows, stream="s", tags=TAGS, **options):
    with gateway_to(daemon, stream, tags) as gateway:
        gateway.send(rows, **options)
        gateway.flush()


def read(daemon, stop, start=0, stream="s", **options):
    return pd.concat(batch.to_pandas() for batch in subscribe(daemon, start, stream, stop=stop, **options))


def nanoseconds(table):
    return table["time"].values.astype(np.int64).tolist()


def test_batches_hold_what_the_wire_carries_and_make_the_table_that_tail_prints(serve):
    daemon, rows = serve(SMALL), plant(350, 6)
    rows[::7, 2] = np.nan
    send(daemon, rows, time=1_700_000_000_123_456_789 + 10**9 * np.arange(350))
    expected = wire.Consumer(daemon, "s", from_row=0).read_to(350).batches
    batches = list(subscribe(daemon, stop="now"))
    assert len(batches) == len(expected)
    for batch, message in zip(batches, expected):
        assert batch.vectors.shape == (len(batch), 3) and batch.vectors.flags.writeable
        assert batch.vectors.ravel().tolist() == list(message.values)
        assert batch.time.astype(np.int64).tolist() == list(message.time_ns)
        assert (batch.coverage.tolist(), batch.residual.tolist()) == (list(message.coverage), list(message.residual))
        for field in ("first_row", "model", "epoch", "settled", "frozen"):
            assert getattr(batch, field) == getattr(message, field)
    printed = table_of(daemon.tail("s", 200, start=30).stdout, parse_dates=["time"])
    table = read(daemon, start=30, stop=230)
    assert table.index.tolist() == list(range(30, 230))
    pd.testing.assert_frame_equal(table.reset_index(drop=True), printed, check_dtype=False, atol=1e-5)


def test_a_dataframe_is_matched_by_name_and_its_index_gives_the_times(serve):
    daemon, rows = serve(SMALL), plant(100, 6)
    rows[5, 1] = np.nan
    index = pd.date_range("2024-03-01 01:00", periods=100, freq="s", tz="Etc/GMT-1")
    frame = pd.DataFrame(rows, index, TAGS).astype({"x1": "Float64"}).assign(note="text").iloc[:, ::-1]
    send(daemon, frame, "named")
    send(daemon, rows, "plain", time=np.datetime64("2024-03-01T00:00:00") + np.arange(100))
    with gateway_to(daemon, "single") as gateway:
        for _, row in frame[:50].iterrows():
            gateway.send(row)
        for time, row in zip(index[50:], rows[50:]):
            gateway.send(dict(zip(TAGS, row)), time.to_pydatetime())
    plain = read(daemon, 100, stream="plain")
    assert plain["time"][0] == index[0] and plain["coverage"][5] == pytest.approx(5 / 6)
    for stream in ("named", "single"):
        pd.testing.assert_frame_equal(read(daemon, 100, stream=stream), plain)


def test_readings_become_the_same_vectors_as_their_rows(serve):
    daemon, rows = serve(SMALL), plant(100, 6)
    times = [datetime(2024, 1, 1, tzinfo=timezone.utc) + timedelta(seconds=row) for row in range(100)]
    send(daemon, rows, "rows")
    with gateway_to(daemon) as gateway:
        for tag, value in zip(TAGS, rows[0]):
            gateway.send_readings(tag, value, times[0])
        gateway.send_readings(TAGS, rows[1], times[1])
        gateway.send_readings(TAGS * 98, rows[2:].ravel(), np.repeat(times[2:], 6))
        gateway.flush()
    assert gateway.taken == 600
    pd.testing.assert_frame_equal(read(daemon, 100).iloc[:, 1:], read(daemon, 100, stream="rows").iloc[:, 1:])


@pytest.mark.optimised
def test_a_table_over_the_frame_limit_is_split(serve):
    daemon, count = serve("defaults: {components: 2, window: 20000}"), 320_000
    send(daemon, plant(count, 6), time=np.arange(count))
    assert nanoseconds(read(daemon, count)) == list(range(count))


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_no_row_is_lost_or_doubled_through_restarts(serve, how):
    daemon, rows = serve(SMALL), plant(900, 6)
    with subscribe(daemon, None, stop=900) as subscription, gateway_to(daemon) as gateway:
        batches = []
        for first in range(0, 900, 50):
            gateway.send(rows[first:first + 50], np.arange(first, first + 50))
            if first in (250, 600):
                batches.append(next(subscription))
                daemon.restart(how)
        gateway.wait()
        batches += subscription
    send(daemon, rows, "undisturbed", time=np.arange(900))
    assert daemon.status("s")["rows_published"] == 900
    pd.testing.assert_frame_equal(pd.concat(batch.to_pandas() for batch in batches),
                                  read(daemon, 900, stream="undisturbed"))


def test_a_kept_position_resumes_and_is_refused_once_the_stream_is_wiped(serve):
    daemon = serve(SMALL)
    send(daemon, plant(300, 6))
    with subscribe(daemon) as subscription:
        first = next(subscription)
    position = mife.Position(*json.loads(json.dumps(subscription.position)))
    assert position == (len(first), first.epoch) and list(subscription) == []
    assert read(daemon, 300, position).index.tolist() == list(range(len(first), 300))

    waiting = subscribe(daemon, None)
    daemon.restart(between=lambda: shutil.rmtree(daemon.state))
    for resume in (lambda: subscribe(daemon, position), lambda: next(waiting)):
        with pytest.raises(mife.Refused, match="started over"):
            resume()


def test_rows_no_longer_kept_are_reported(serve, caplog):
    daemon, gaps = serve("journal: false\ndefaults: {components: 3, window: 100, recent: 1KiB}"), []
    send(daemon, plant(500, 6))
    read(daemon, 500, start=499)
    first_kept = read(daemon, 500, on_gap=gaps.append).index[0]
    assert gaps == [mife.Gap(0, first_kept)]
    read(daemon, 500)
    assert f"rows 0 to {first_kept - 1} are no longer kept" in caplog.text


def test_closing_wakes_a_reader_in_another_thread(serve):
    daemon = serve(SMALL)
    with ThreadPoolExecutor() as pool, subscribe(daemon) as subscription:
        reader = pool.submit(list, subscription)
        send(daemon, plant(100, 6), "other")
        subscription.close()
        assert reader.result(PATIENCE_S) == []


def test_refusals_and_wrong_ports_are_named(serve):
    daemon = serve(SMALL)
    send(daemon, plant(100, 6))
    with pytest.raises(mife.Refused, match="twice"):
        gateway_to(daemon, tags=["a", "a"])
    with pytest.raises(mife.Refused, match="name"):
        subscribe(daemon, stream="../s")
    with pytest.raises(mife.Refused, match="[Rr]eadings"), gateway_to(daemon) as gateway:
        gateway.send_readings("x0", 1.0)
    with pytest.raises(mife.Refused, match="not the daemon's ingest port"):
        mife.Gateway(daemon.publish, "s", TAGS, patience=PATIENT)
    with pytest.raises(mife.Refused, match="not the daemon's publish port"):
        mife.subscribe(daemon.ingest, "s", patience=PATIENT)


def test_bad_arguments_send_nothing_and_a_failure_in_the_block_loses_nothing(serve):
    daemon, rows = serve(SMALL), plant(100, 6)
    frame = pd.DataFrame(rows, columns=TAGS)
    with pytest.raises(ZeroDivisionError), gateway_to(daemon) as gateway:
        for arguments, complaint in (((rows[:, :5],), "rows of 6 values"),
                                     ((frame.drop(columns="x3"),), "no column for 'x3'"),
                                     ((frame[TAGS + ["x0"]],), "more than one column for 'x0'"),
                                     ((rows * 1j,), "real numbers"),
                                     ((rows, [1, 2]), "2 times came with 100 rows"),
                                     ((rows[0], 1.7e9), "whole nanoseconds"),
                                     ((rows[0], pd.NaT), "missing"),
                                     ((rows[0], datetime(3000, 1, 1)), "outside the years")):
            with pytest.raises((ValueError, TypeError), match=complaint):
                gateway.send(*arguments)
        with pytest.raises(ValueError, match="'y' is not one of"):
            gateway.send_readings("y", 1.0)
        with pytest.raises(ValueError, match="do not pair up"):
            gateway.send_readings(TAGS, [1.0, 2.0])
        gateway.send(rows, np.arange(100))
        raise ZeroDivisionError
    assert nanoseconds(read(daemon, 100)) == list(range(100))
    with pytest.raises(ValueError, match="closed"):
        gateway.send(rows)
