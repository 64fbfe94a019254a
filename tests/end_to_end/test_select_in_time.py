"""`select` on rows in time order: slow tags, labels that come now and then, and dead times."""

import json

import numpy as np
import pandas as pd
import pytest

from harness import run, save, shared
from test_select import METHODS, select

START = pd.Timestamp("2026-01-01")


def walks(rows, tags, seed=0):
    return np.random.default_rng(seed).normal(size=(rows, tags)).cumsum(axis=0)


def slow_noise(rows, tags, seed=0):
    return pd.DataFrame(np.random.default_rng(seed).normal(size=(rows, tags))).ewm(alpha=0.2).mean().to_numpy()


def times(rows, step="30s"):
    return pd.date_range(START, periods=rows, freq=step)


def long_file(path, rows, label):
    table = pd.DataFrame(rows).add_prefix("x").assign(label=label, time=times(len(rows)))
    table.melt("time", var_name="tag").dropna().sort_values("time", kind="stable").to_csv(path, index=False)
    return path


def delayed_square(rows=3000, delay=9):
    tags = slow_noise(rows + delay, 6)
    return tags[delay:], tags[:-delay, 2] ** 2 + 0.02 * np.random.default_rng(1).normal(size=rows)


def lab_values(rows, every=30):
    tags = np.random.default_rng(0).normal(size=(rows, 5))
    return tags, np.where(np.arange(rows) % every == 0, tags[:, 3] + 0.1 * tags[:, 0], np.nan)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("label", ["walk", "high or low", "before or after"])
def test_of_twelve_independent_random_walks_at_most_one_is_chosen(tmp_path, method, label):
    for seed in range(3):
        rows = walks(3000, 13, seed)
        labels = {"walk": rows[:, 12], "high or low": rows[:, 12] > np.median(rows[:, 12]),
                  "before or after": np.arange(3000) > 1500}
        result = select(save(tmp_path / "t.csv", rows[:, :12], label=1.0 * labels[label]), method)
        assert len(result["selected"]) <= 1
        assert result["selected"] or "slow" in result["notes"][0]


@pytest.mark.parametrize("method", METHODS)
def test_the_walk_that_drives_the_label_is_chosen_also_from_many_rows(tmp_path, method):
    rows = walks(20_000, 12)
    label = rows[:, 7] + 0.1 * rows[:, 7].std() * np.random.default_rng(1).normal(size=len(rows))
    result = select(save(tmp_path / "t.csv", rows, label=label), method)
    assert result["selected"][0] == "x7" and len(result["selected"]) <= 2


@pytest.mark.parametrize("method", METHODS)
def test_trying_delays_does_not_make_random_walks_causes(tmp_path, method):
    rows = walks(3000, 13)
    path = save(tmp_path / "t.csv", rows[:, :12], label=rows[:, 12])
    assert len(select(path, method, "--max-delay", 100)["selected"]) <= 1


@pytest.mark.parametrize("method", ["iv", "eva", "mrmr"])
@pytest.mark.parametrize("name", ["iris", "steel_plates", "tep_faults"])
def test_a_set_that_is_sorted_by_class_gives_the_tags_that_it_gives_shuffled(tmp_path, name, method):
    path = shared(f"data/labelled/{name}.csv")
    pd.read_csv(path, dtype=str).sample(frac=1, random_state=0).to_csv(tmp_path / "t.csv", index=False)
    assert select(path, method)["selected"] == select(tmp_path / "t.csv", method)["selected"]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("every", [1, 10])
def test_a_squared_cause_is_found_with_its_delay_also_if_few_rows_have_a_label(tmp_path, method, every):
    tags, label = delayed_square()
    label[np.arange(len(label)) % every > 0] = np.nan
    result = select(save(tmp_path / "t.csv", tags, label=label), method, "--max-delay", 20)
    assert result["selected"][0] == "x2" and result["delays"]["x2"] == 9
    assert result["rows"] == np.isfinite(label[max(result["delays"].values()):]).sum()


def test_a_delay_may_be_a_duration_and_does_not_depend_on_threads_or_the_files_form(tmp_path):
    tags, label = delayed_square(30_000)
    path = save(tmp_path / "t.csv", tags, label=label)
    pd.read_csv(path, dtype=str).set_index(times(len(tags)).rename("time")).to_csv(path)
    result = select(path, "mrmr", "--max-delay", "5min", "--threads", 1)
    assert (result["delays"]["x2"], result["period_s"]) == (9, 30)
    assert select(long_file(tmp_path / "long.csv", tags, label), "mrmr", "--max-delay", 10, "--threads", 3) == result
    assert select(path, "mrmr", "--max-delay", "4min")["delays"]["x2"] == 8
    assert "9 (4.5min)  best at step 1" in run("select", path, "--label", "label", "--max-delay", "5min").stdout


@pytest.mark.parametrize("order, delay, status, cause", [
    (None, "5min", 1, "give --max-delay as a number of rows"),
    (1, "1s", 1, "its rows are 30s apart"),
    (1, "51", 1, "allow at most 50"),
    (-1, "5", 1, "not in time order"),
    (1, "soon", 2, "must be a number of rows, or a time"),
])
def test_a_delay_that_cannot_be_tried_is_refused_with_the_reason(order, delay, status, cause):
    table = pd.DataFrame(walks(100, 2), columns=["a", "label"], index=times(100).rename("time"))
    text = table[::order].to_csv(index=order is not None)
    assert cause in run("select", "-", "--label", "label", "--max-delay", delay, input=text, status=status).stderr


@pytest.mark.parametrize("kind", ["value", "whole number", "pass or fail"])
def test_a_lab_value_in_the_long_form_counts_only_in_the_rows_in_which_it_came(tmp_path, kind):
    tags, label = lab_values(6000)
    label = {"value": label, "whole number": np.round(10 * label), "pass or fail": np.sign(label)}[kind]
    result = select(long_file(tmp_path / "long.csv", tags, label), "mrmr")
    assert result == select(save(tmp_path / "wide.csv", tags, label=label), "mrmr")
    assert result["rows"] == 200 and result["selected"][0] == "x3"


def test_a_state_that_is_sent_when_it_changes_holds_until_the_next(tmp_path):
    state = np.arange(1200) // 200 % 2
    tags = np.random.default_rng(0).normal(size=(1200, 3)) + np.outer(state, [0, 3, 0])
    result = select(long_file(tmp_path / "t.csv", tags, np.where(np.arange(1200) % 200 == 0, state, np.nan)), "iv")
    assert result["rows"] == 1200 and result["selected"] == ["x1"]


def test_a_streams_sample_has_each_lab_value_once_and_keeps_the_order_of_time(serve, tmp_path):
    daemon = serve("streams: {lab: {label: label}, slow: {label: label}}")

    def live(stream, *options, **expected):
        return run("select", "--stream", stream, "--from", daemon.http, "--json", *options, **expected)

    daemon.send(long_file(tmp_path / "lab.csv", *lab_values(6000)), "lab")
    daemon.tail("lab", 6000)
    result = json.loads(live("lab").stdout)
    assert result["rows"] == 200 and result["selected"][0] == "x3"
    assert "Give a file" in live("lab", "--max-delay", 5, status=1).stderr
    assert "not the label in the stream's settings" in live("lab", "--label", "x0").stderr

    rows = walks(20_000, 13)
    daemon.send(save(tmp_path / "slow.csv", rows[:, :12], label=rows[:, 12]), "slow")
    daemon.tail("slow", 20_000)
    for method in METHODS:
        result = json.loads(live("slow", "--method", method).stdout)
        assert result["rows"] == 2048 and len(result["selected"]) <= 1
