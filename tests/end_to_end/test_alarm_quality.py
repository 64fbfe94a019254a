"""The monitor on real plants, and over a simulated month."""

import importlib
import json

import numpy as np
import pytest
from scipy.signal import lfilter

from harness import MIFE, run, save, shared, table_of
from wire import Gateway, names

pytestmark = pytest.mark.optimised

DAY = 86_400


@pytest.fixture
def plants(monkeypatch):
    monkeypatch.syspath_prepend(shared("reference"))
    return importlib.import_module("plants")


def test_a_saved_monitor_finds_more_faults_than_pca(plants):
    table = plants.faults(MIFE, shared("data"))
    print(table.round(1).to_string())
    assert table["mife AUC"].mean() >= 89 and table["mife F1"]["skab"] >= 80
    assert table["mife found"]["tep"] >= 85 and table["mife false"]["tep"] <= 1


def test_live_it_notices_most_faults_and_is_seldom_in_alarm_otherwise(plants):
    table = plants.live(MIFE, shared("data"))
    print(table.round(1).to_string())
    assert table.faults.mean() >= 88 and table.false.mean() <= 3


def test_a_shifted_sensor_is_noticed_and_named(plants):
    table = plants.blame(MIFE, shared("data"))
    print(table.round(1).to_string())
    assert table.noticed.mean() >= 90 and table.named.mean() >= 90


@pytest.mark.parametrize("fault", [1, 4, 5, 6])
def test_a_fault_stays_in_alarm_to_its_end(tmp_path, fault):
    rows = np.vstack([np.loadtxt(shared(f"data/tep/d{number:02}_te.dat")) for number in (0, fault)])
    assert table_of(run("watch", save(tmp_path / "t.csv", rows)).stdout).alarm[960 + 170:].all()


def month(seed, stay_days, ramp_s=1, lag_s=0, memory_s=300, noise=0.05):
    """Ten tags on three hidden variables that wander and have daily cycles. A mode moves these and each tag."""
    random, seconds = np.random.default_rng(seed), np.arange(30 * DAY)
    keep = np.exp(-1 / memory_s)
    hidden = lfilter([0.5 * np.sqrt(1 - keep**2)], [1, -keep], random.normal(size=(3, len(seconds))))
    hidden += np.sin(2 * np.pi * seconds / DAY + random.uniform(0, 6, (3, 1)))
    mode = np.cumsum(seconds // (stay_days * DAY) % 2)
    mode = (mode - np.r_[np.zeros(ramp_s), mode[:-ramp_s]]) / ramp_s
    hidden += random.normal(0, 1.8, (3, 1)) * mode
    rows = np.empty((len(seconds), 10))
    for tag in range(10):
        x = random.normal(0, 0.6, 3) @ hidden + random.normal() * mode
        if lag_s:
            keep = np.exp(-1 / random.uniform(1, lag_s))
            x = lfilter([1 - keep], [1, -keep], x, zi=[keep * x[0]])[0]
        rows[:, tag] = (x if tag % 3 == 0 else 2 * np.tanh(x / 2) if tag % 3 == 1 else x + 0.1 * x * x)
        rows[:, tag] += random.normal(0, noise, len(x))
    return rows


@pytest.mark.parametrize("plant", [dict(seed=1, stay_days=0.5), dict(seed=2, stay_days=1.3, ramp_s=300, lag_s=30),
                                   dict(seed=3, stay_days=1 / 3, memory_s=5, noise=0.15)])
def test_a_month_with_daily_cycles_and_two_modes_raises_at_most_an_alarm_a_week_after_the_first(serve, plant):
    rows, daemon = month(**plant), serve("journal: false")
    rows[-1000:, 0] += 4 * rows[:, 0].std()
    gateway = Gateway(daemon, "s", names(10))
    for first in range(0, len(rows), DAY):
        gateway.rows(rows[first:first + DAY], (1_772_323_200 + first + np.arange(DAY)) * 10**9).acknowledged()
    *false, fault = json.loads(run("alarms", "--stream", "s", "--from", daemon.http, "--json").stdout)
    weeks = np.bincount([alarm["id"] // (7 * DAY) for alarm in false], minlength=5)
    print("alarms in each week:", weeks)
    assert weeks[1:].max() <= 1 and all(alarm["end_row"] < 7 * DAY or alarm["id"] > 7 * DAY for alarm in false)
    assert (fault["id"], fault["state"], fault["tags"][0]["tag"]) == (len(rows) - 1000, "active", "x0")
