"""`select` on rows in time order: slow tags, labels that come now and then, and dead times."""

import json

import numpy as np
import pandas as pd
import pytest

from harness import run, save, shared, table_of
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


def timed_file(path, rows, label, keep=slice(None)):
    pd.DataFrame(rows, index=times(len(rows)).rename("time")).add_prefix("x").assign(label=label)[keep].to_csv(path)
    return path


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("direction", [1, -1])
def test_phases_in_a_file_with_times_are_not_taken_for_a_sorted_set(tmp_path, method, direction):
    phase = np.arange(3000) // 1000
    causes = phase[:, None] + 0.5 * np.random.default_rng(1).normal(size=(3000, 2))
    path = timed_file(tmp_path / "t.csv", np.hstack([causes, walks(3000, 12)]), phase, slice(None, None, direction))
    selected = select(path, method)["selected"]
    assert {"x0", "x1"} <= set(selected) and len(selected) <= 3


def test_a_set_with_times_that_was_sorted_by_class_is_no_time_series(tmp_path):
    table = pd.read_csv(shared("data/labelled/steel_plates.csv"), dtype=str)
    table.insert(0, "time", np.random.default_rng(0).permutation(times(len(table))))
    table.to_csv(tmp_path / "t.csv", index=False)
    assert select(tmp_path / "t.csv", "iv") == select(shared("data/labelled/steel_plates.csv"), "iv")


@pytest.mark.parametrize("method", ["eva", "mrmr"])
def test_random_walks_do_not_fill_the_places_beside_a_quick_cause(tmp_path, method):
    cause = np.random.default_rng(1).normal(size=3000)
    path = save(tmp_path / "t.csv", np.column_stack([cause, walks(3000, 12)]), label=np.roll(cause, 9) ** 2)
    result = select(path, method, "--max-delay", 20)
    assert result["selected"][0] == "x0" and len(result["selected"]) <= 2
    assert "slow" in result["reasons"]["x12"]


@pytest.mark.parametrize("method", ["iv", "mrmr"])
@pytest.mark.parametrize("mark, options", [
    ("-999.0", ["--missing", "-999"]), ("pending", ["--missing", "pending"]),
    ("Bad", []), ("null", []), ("N/A", []), ("-", []),
])
def test_a_mark_for_no_value_in_a_numeric_label_is_no_class(tmp_path, method, mark, options):
    tags, label = lab_values(3000)
    expected = select(save(tmp_path / "t.csv", tags, label=label), method)
    marked = [mark if np.isnan(value) else value for value in label]
    assert select(save(tmp_path / "t.csv", tags, label=marked), method, *options) == expected


@pytest.mark.parametrize("method", ["iv", "mrmr"])
@pytest.mark.parametrize("later, classes", [(["Good"], ["Bad", "Good"]), ([1, 2], ["1", "2"])])
def test_the_whole_label_decides_whether_bad_is_a_class(tmp_path, method, later, classes):
    label = ["Bad"] * 70_000 + later * 100
    assert select(save(tmp_path / "t.csv", np.ones(len(label)), label=label), method)["classes"] == classes


@pytest.mark.parametrize("order", ["time", "shuffled"])
@pytest.mark.parametrize("repeats", [1, 2, 4])
def test_a_whole_number_that_comes_on_a_schedule_is_a_lab_value_even_if_it_seldom_repeats(tmp_path, repeats, order):
    random = np.random.default_rng(0)
    steps = random.integers(1, 13, size=100)
    steps[10:10 + repeats] = 0
    label = np.full(3000, np.nan)
    label[::30] = steps.cumsum() % 13
    path = long_file(tmp_path / "t.csv", random.normal(size=(3000, 2)), label)
    if order != "time":
        pd.read_csv(path, dtype=str).sample(frac=1, random_state=0).to_csv(path, index=False)
    result = select(path, "mrmr")
    assert result["rows"] == 100 and "held" not in str(result["notes"])


def test_a_state_is_held_to_the_end_despite_two_repeats_and_the_report_says_so(tmp_path):
    label = np.full(1200, np.nan)
    label[[0, 70, 300, 340, 600, 950]] = [0, 0, 1, 1, 0, 1]
    result = select(long_file(tmp_path / "t.csv", walks(1200, 2), label), "iv")
    assert result["rows"] == 1200 and "held until the next" in result["notes"][-1]


@pytest.mark.parametrize("method, options", [("iv", []), ("mrmr", []), ("mrmr", ["--max-delay", "5min"])])
def test_a_lab_value_on_a_line_of_its_own_goes_with_the_row_before(tmp_path, method, options):
    tags, label = lab_values(30_000, every=2)
    path = timed_file(tmp_path / "t.csv", tags, label)
    expected, table = select(path, method, *options), pd.read_csv(path, dtype=str, index_col="time")
    table.index = pd.to_datetime(table.index)
    lab = table[["label"]].dropna().shift(freq="10s")
    pd.concat([table.drop(columns="label"), lab]).sort_index().to_csv(path, index_label="time")
    assert select(path, method, *options) == expected


def test_labels_that_are_far_from_every_row_are_named_as_the_cause():
    text = "time,a,label\n" + "".join(f"{time},{row},\n" if row < 50 else f"{time + pd.Timedelta('1d')},,{row}\n"
                                      for row, time in enumerate(times(100)))
    assert "no tag has a value on the label's lines" in run(
        "select", "-", "--label", "label", input=text, status=1).stderr


@pytest.mark.parametrize("method", ["iv", "mrmr"])
def test_a_delay_is_a_time_also_if_rows_are_absent(tmp_path, method):
    tags, label = delayed_square(6000)
    keep = (np.random.default_rng(2).random(6000) > 0.2) & (np.arange(6000) // 500 != 4)
    result = select(timed_file(tmp_path / "t.csv", tags, label, keep), method, "--max-delay", "10min")
    assert (result["selected"][0], result["delays"]["x2"], result["period_s"]) == ("x2", 9, 30)


def test_delays_between_uneven_rows_are_called_rough(tmp_path):
    tags, label = delayed_square()
    seconds = np.random.default_rng(0).integers(5, 60, size=len(tags)).cumsum()
    uneven = save(tmp_path / "a.csv", tags, label=label, time=START + pd.to_timedelta(seconds, "s"))
    for path, is_rough in (uneven, True), (timed_file(tmp_path / "b.csv", tags, label), False):
        assert ("delays are rough" in run("select", path, "--label", "label", "--max-delay", 20).stderr) == is_rough


def test_the_advice_names_a_repeated_label_and_no_flag_that_was_given(tmp_path):
    label = np.random.default_rng(1).normal(size=100).repeat(30)
    command = ["select", save(tmp_path / "t.csv", walks(3000, 12), label=label), "--label", "label"]
    assert "with --max-delay" in run(*command).stderr
    advice = run(*command, "--max-delay", 15).stderr
    assert "longer history" in advice and "--max-delay" not in advice and "for about 30 rows" in advice


def test_mi_does_not_rank_first_the_pairs_that_share_few_rows(tmp_path):
    rows = np.random.default_rng(0).normal(size=(6000, 6))
    rows[:, 1] += 0.5 * rows[:, 0]
    rows[:, 3] += 5 * rows[:, 2]
    rows[np.arange(6000) % 20 > 0, 2:4] = np.nan
    rows[np.arange(6000) % 500 > 0, 4:] = np.nan
    path = save(tmp_path / "t.csv", rows)
    pairs, matrix = table_of(run("mi", path, "--pairs", 2).stdout), table_of(run("mi", path).stdout, index_col=0)
    assert pairs.values.tolist() == [["x2", "x3", matrix.x2.x3], ["x0", "x1", matrix.x0.x1]]
    assert table_of(run("mi", path, "--tag", "x0").stdout).partner[0] == "x1"


def test_mi_says_that_the_label_is_no_tag():
    assert '--label takes "y" out' in run("mi", "-", "--label", "y", "--tag", "y", input="a,y\n1,2\n", status=1).stderr
