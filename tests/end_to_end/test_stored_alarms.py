"""Clients read scores and alarms that are written into a vector log here, so that every value is known."""

import json
import signal

import numpy as np
import pytest

import mife
from harness import PATIENCE_S, Daemon, plant, run, table_of
from test_isolation import record
from wire import Consumer, Gateway, frame, names, pb

PATIENT = mife.Patience(PATIENCE_S, PATIENCE_S, PATIENCE_S)
TAG = {"name": "x3", "share": 0.75, "actual": 12.5, "expected": 2.5, "actual_trace": [np.nan, 12.5],
       "expected_trace": [2, 2.5]}


def moment(row):
    return {"row": row, "time_ns": 10 * row}


def alarm(start, end=None):
    return pb.Alarm(start=moment(start), end=end and moment(end), peak=moment(start + 1), peak_score=4, kind="SENSOR",
                    state="PASSED" if end else "ACTIVE", tags=[TAG], raised_row=start + 2, trace_first_row=start + 1,
                    trace_time_ns=[10 * (start + 1), 10 * (start + 2)])


ALARMS = {112: alarm(110), 150: alarm(110, 150), 252: alarm(250)}  # By the row that publishes them.
EVENTS = [(110, "active"), (110, "passed"), (250, "active")]
ROWS = np.arange(300)
IN_ALARM = (ROWS >= 112) & (ROWS < 150) | (ROWS >= 252)
SCORES = np.where(ROWS < 100, np.nan, ROWS / 4)


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    """Row N has the time 10 N."""
    daemon = Daemon(tmp_path_factory.mktemp("stored"), "defaults: {components: 2, window: 100}")
    Gateway(daemon, "s", names(6)).rows(plant(300, 6), 10 * ROWS).acknowledged().close()
    batches = Consumer(daemon, "s", from_row=0).read_to(300).batches
    daemon.stop()
    log, = (daemon.state / "streams/s/vectors").glob("*.log")
    content = log.read_bytes()[:16]
    for batch in batches:
        rows = batch.first_row + np.arange(len(batch.time_ns))
        del batch.score[:], batch.in_alarm[:], batch.alarms[:]
        if batch.first_row >= 100:
            batch.score.extend(SCORES[rows])
            batch.in_alarm.extend(IN_ALARM[rows].tolist())
            batch.alarms.extend(ALARMS[row] for row in rows if row in ALARMS)
        content += record(batch.first_row, len(rows), frame(pb.Publication(vectors=batch)))
    log.write_bytes(content)
    daemon.start()
    yield daemon
    daemon.stop()


def subscribe_alarms(daemon, start=None, **options):
    return mife.subscribe_alarms(daemon.publish, "s", start, patience=PATIENT, **options)


def events(alarms):
    return [(one.id, one.state) for one in alarms]


def test_tail_adds_scores_only_when_asked(daemon):
    printed = run("tail", "--stream", "s", "--from", daemon.publish, "--until", "now", "--scores").stdout
    lines, table = printed.splitlines(), table_of(printed)
    assert lines[0] == "time,z1,z2,coverage,residual,score,alarm" and lines[1].endswith(",,0")
    assert lines[113].endswith(",28,1")
    np.testing.assert_array_equal(table["score"], SCORES)
    np.testing.assert_array_equal(table["alarm"], IN_ALARM)
    assert daemon.tail("s", 300).stdout.splitlines() == [line.rsplit(",", 2)[0] for line in lines]


def test_batches_have_the_scores_and_alarms_of_their_own_rows(daemon):
    for start, stop, expected in ((0, 300, EVENTS), (112, 150, EVENTS[:1]), (113, 151, EVENTS[1:2])):
        batches = list(mife.subscribe(daemon.publish, "s", start, stop=stop, patience=PATIENT))
        np.testing.assert_array_equal(np.concatenate([batch.score for batch in batches]), SCORES[start:stop])
        np.testing.assert_array_equal(np.concatenate([batch.in_alarm for batch in batches]), IN_ALARM[start:stop])
        assert events(one for batch in batches for one in batch.alarms) == expected
        assert all(batch.in_alarm.dtype == bool and batch.score.flags.writeable for batch in batches)
    assert list(batches[0].to_pandas(scores=True))[-3:] == ["residual", "score", "alarm"]


def test_an_alarm_has_all_that_the_wire_carries(daemon):
    raised, ended, _ = subscribe_alarms(daemon, until="now")
    assert (raised.start, raised.end, ended.end) == (
        (110, np.datetime64(1100, "ns")), None, (150, np.datetime64(1500, "ns")))
    assert (ended.peak.row, ended.peak_score, ended.kind, ended.raised_row) == (111, 4, "sensor", 112)
    assert (ended.trace_first_row, ended.trace_time.astype(np.int64).tolist()) == (111, [1110, 1120])
    for field, value in TAG.items():
        np.testing.assert_array_equal(getattr(ended.tags[0], field), value)


def test_alarms_alone_are_chosen_by_row_or_by_time(daemon):
    for options, expected in (({"start": 113, "stop": "now"}, EVENTS[1:]), ({"start": 0, "stop": 150}, EVENTS[:1]),
                              ({"since": 1120, "until": 2520}, EVENTS[:2]),
                              ({"since": 1121, "until": 2521}, EVENTS[1:]),
                              ({"since": 2521, "until": "now"}, []), ({"since": 10**6, "until": "now"}, []),
                              ({"stop": "now"}, [])):
        assert events(subscribe_alarms(daemon, **options)) == expected, options
    peer = Consumer(daemon, "s", from_row=0, only_alarms=True)
    assert [peer.read().WhichOneof("kind") for _ in range(4)] == ["alarm", "alarm", "alarm", "heartbeat"]


def test_no_alarm_is_lost_or_doubled_by_resuming(daemon):
    position, got = 0, []
    for _ in EVENTS:
        with subscribe_alarms(daemon, position) as alarms:
            got.append(next(alarms))
        position = mife.Position(*json.loads(json.dumps(alarms.position)))
    assert events(got) == EVENTS and position.row == 253 and position.epoch
    with subscribe_alarms(daemon, since=1120, stop=300) as alarms:
        first = next(alarms)
        daemon.restart(signal.SIGKILL)
        assert events([first, *alarms]) == EVENTS
