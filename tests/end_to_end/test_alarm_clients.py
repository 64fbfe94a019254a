"""What the clients get of the monitor's own scores and alarms."""

import signal

import numpy as np
import pandas as pd

import mife
from harness import PATIENCE_S, plant, run, table_of
from wire import Consumer, names

PATIENT = mife.Patience(PATIENCE_S, PATIENCE_S, PATIENCE_S)
TIMES = np.datetime64("2024-03-20", "ns") + np.arange(3000) * np.timedelta64(1, "s")
ROWS = plant(3000, 8)
ROWS[2000:2100, 3] += 10 * ROWS[:, 3].std()


def send(daemon, first=0, end=3000, **options):
    with mife.Gateway(daemon.ingest, "s", names(8), patience=PATIENT) as gateway:
        gateway.send(ROWS[first:end], TIMES[first:end], **options)
    Consumer(daemon, "s", from_row=end - 1).read_to(end).close()


def subscribe_alarms(daemon, start=None, **options):
    return mife.subscribe_alarms(daemon.publish, "s", start, patience=PATIENT, **options)


def facts(alarms):
    return [(alarm.start, alarm.end, alarm.state, alarm.peak_score, alarm.tags[0].name) for alarm in alarms]


def test_a_fault_shows_alike_in_tail_in_batches_and_as_alarms_alone(serve):
    daemon = serve()
    send(daemon)
    batches = list(mife.subscribe(daemon.publish, "s", until="now", patience=PATIENT))
    table = pd.concat(batch.to_pandas(scores=True) for batch in batches)
    printed = table_of(run("tail", "--stream", "s", "--from", daemon.publish, "--until", "now", "--scores").stdout)
    np.testing.assert_allclose(printed["score"], table["score"], rtol=1e-6)
    np.testing.assert_array_equal(printed["alarm"], table["alarm"])
    assert np.isnan(table["score"][0]) and table["score"][1000:].notna().all()
    assert table["alarm"][2050] and table["score"][2050] > 1 and not table["alarm"][:2000].any()

    raised, ended = alarms = [alarm for batch in batches for alarm in batch.alarms]
    assert (raised.state, ended.state, raised.id, raised.tags[0].name) == ("active", "passed", ended.id, "x3")
    assert ended.end.time == TIMES[ended.end.row] and not table["alarm"][ended.end.row]
    assert facts(subscribe_alarms(daemon, until="now")) == facts(alarms)
    assert facts(subscribe_alarms(daemon, since=TIMES[2080], until="now")) == facts([ended])
    assert facts(subscribe_alarms(daemon, until=TIMES[2080])) == facts([raised])


def test_an_alarm_is_neither_lost_nor_doubled_when_the_daemon_is_killed_during_it(serve):
    daemon = serve()
    with subscribe_alarms(daemon, stop=2999) as alarms:
        send(daemon, 0, 2080)
        raised = next(alarms)
        daemon.restart(signal.SIGKILL)
        send(daemon, 2080)
        ended, = alarms
    assert (raised.state, ended.state, raised.id) == ("active", "passed", ended.id)


def test_rows_sent_as_normal_raise_no_alarm(serve):
    daemon = serve()
    send(daemon, normal=True)
    assert list(subscribe_alarms(daemon, until="now")) == []
