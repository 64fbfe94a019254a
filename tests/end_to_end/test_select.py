import json

import numpy as np
import pandas as pd
import pytest

import naive
from harness import eventually, plant, run, save, shared, table_of, without_time
from wire import Gateway

METHODS = ["redundancy", "iv", "eva", "mrmr"]
SEGMENTS = np.array([[int(bit) for bit in digit] for digit in
                     "1110111 0010010 1011101 1011011 0111010 1101011 1101111 1010010 1111111 1111011".split()])


def select(path, method, *options):
    return json.loads(run("select", path, "--label", "label", "--method", method, "--json", *options).stdout)


def test_iv_finds_exactly_the_seven_segments_of_the_led_generator(tmp_path):
    random = np.random.default_rng(0)
    digits = random.integers(10, size=100_000)
    tags = np.hstack([SEGMENTS[digits] ^ (random.random((100_000, 7)) < 0.1), random.integers(2, size=(100_000, 17))])
    result = select(save(tmp_path / "led.csv", tags, label=digits), "iv")
    assert sorted(result["selected"]) == [f"x{segment}" for segment in range(7)]
    assert {result["reasons"][f"x{tag}"] for tag in range(7, 24)} == {"none"}


@pytest.mark.parametrize("name", ["iris", "wdbc", "steel_plates"])
def test_iv_matches_its_formula_with_finite_woe_where_a_bin_has_one_class(name):
    path = shared(f"data/labelled/{name}.csv")
    table, result = pd.read_csv(path, float_precision="round_trip"), select(path, "iv")
    for tag in table.columns[:-1]:
        expected = naive.information_value(naive.binned(table[tag]).to_numpy(), table.label.to_numpy())
        assert result["scores"][tag] == pytest.approx(expected, rel=1e-9)
    bins = [one for tag_bins in result["woe"].values() for one in tag_bins]
    assert any(0 in one["rows"] for one in bins) and np.isfinite([one["woe"] for one in bins]).all()


@pytest.mark.parametrize("classes", [2, None])
def test_iv_gives_the_same_for_a_long_file_sorted_by_its_label(tmp_path, classes):
    rows = plant(40_000, 4) + [0, 1e9, 0, 0]
    rows[::9, 2] = np.nan
    label = (rows[:, 0] + rows[:, 3] > 0).astype(int) if classes else rows[:, 0] + rows[:, 3]
    order = np.argsort(label, kind="stable")
    shuffled = select(save(tmp_path / "a.csv", rows, label=label), "iv")
    assert select(save(tmp_path / "b.csv", rows[order], label=label[order]), "iv") == shuffled
    if classes:
        exact = naive.information_value(naive.binned(pd.Series(rows[:, 1])).to_numpy(), label)
        assert shuffled["scores"]["x1"] == pytest.approx(exact, rel=0.01)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("apart", [1.5, 2.5])
def test_redundancy_leaves_two_tags_that_are_not_copies_and_no_noise(tmp_path, seed, apart):
    random = np.random.default_rng(seed)
    label = random.integers(2, size=2000)
    a, b = random.normal(size=(2, 2000)) + apart * label
    tags = np.column_stack([a, b, 2 * a, 2 * b, a * b, random.normal(size=(2000, 5))])
    result = select(save(tmp_path / "t.csv", tags, label=label), "redundancy")
    assert len(result["selected"]) == 2 and set(result["selected"]) <= {"x0", "x1", "x4"}
    assert result["reasons"]["x2"].startswith("redundant: adds 0.000 bits to x0")


def test_redundancy_says_when_the_rows_are_too_few_for_the_whole_set():
    result = select(shared("data/labelled/wdbc.csv"), "redundancy")
    assert "too few to condition" in result["notes"][0] and 2 <= len(result["selected"]) <= 15


@pytest.mark.parametrize("method", ["eva", "mrmr"])
def test_greedy_methods_match_their_formulas_also_with_more_classes_than_bins(method):
    path = shared("data/labelled/tep_faults.csv")
    table = pd.read_csv(path, float_precision="round_trip").iloc[:, [*range(20), -1]]
    codes = naive.codes_of(table.iloc[:, :-1])
    relevance, matrix = np.array([naive.bits(tag, table.label) for tag in codes.astype(int).T]), naive.mi_matrix(codes)
    subset = naive.grow(getattr(naive, method), relevance, matrix, 10)
    assert select(path, method, "--tags", ",".join(table.columns[:-1]))["selected"] == list(table.columns[subset])
    given = select(path, "eva", "--subset", "x3,x1,x7")
    assert given["eva"] == pytest.approx(naive.eva(relevance, matrix, [2, 0, 6]), abs=1e-9)


@pytest.mark.parametrize("method", METHODS)
def test_a_label_may_be_text_or_a_number_with_many_values_and_noise_selects_nothing(tmp_path, method):
    random = np.random.default_rng(0)
    rows = random.normal(size=(1000, 6))
    words = np.where(rows[:, 4] > 0, "Shutdown", "running, full load")
    assert select(save(tmp_path / "t.csv", rows, label=words), method, "--count", 1)["selected"] == ["x4"]
    many = select(save(tmp_path / "t.csv", rows, label=100 + rows[:, 2]), method, "--count", 1)
    assert many["selected"] == ["x2"] and len(many["classes"]) == 8
    for count in (40, 1000):
        noise = select(save(tmp_path / "t.csv", rows[:count], label=random.integers(3, size=count)), method)
        assert noise["selected"] == [] and "may be noise" in noise["notes"][0]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("text, options, cause", [
    ("a,b\n1,2\n", [], "name its label column with --label"),
    ("a,b\n1,2\n", ["--label", "state"], 'no label column "state"'),
    ("a,b\n" + "1,ok\n2,ok\n" * 20, ["--label", "b"], "a single class, ok"),
    ("a,b\n1,ok\n2,bad\n3,\n", ["--label", "b"], "too few rows. It has 2 with a label"),
])
def test_an_unusable_label_is_named(method, text, options, cause):
    assert cause in run("select", "-", "--method", method, *options, input=text, status=1).stderr


def test_a_live_stream_answers_and_its_selection_pastes_into_the_settings(serve, tmp_path):
    rows = plant(1500, 9, drivers=2)
    state = (rows[:, 5] > 0).astype(int)
    path = save(tmp_path / "t.csv", rows, state=state)
    daemon = serve("streams: {s: {label: state}}")
    live = ["--stream", "s", "--from", daemon.http]
    assert 'no stream "s"' in run("dimension", *live, status=1).stderr
    daemon.send(path, "s")
    without_label = run("reduce", path, "--as-live", "--tags", ",".join(f"x{tag}" for tag in range(9))).stdout
    assert without_time(daemon.tail("s", 1500).stdout) == without_label.splitlines()

    for command in (["dimension"], *(["select", "--method", method] for method in METHODS)):
        assert run(*command, *live).stdout == run(*command, path, "--label", "state").stdout
    line = run("select", *live, "--count", 3, "--yaml").stdout
    assert line.startswith('tags: ["x5", ')

    limited = serve(f"streams:\n  s:\n    {line}")
    limited.send(path, "s")
    expected = run("reduce", path, "--as-live", "--tags", ",".join(json.loads(line[5:]))).stdout
    assert without_time(limited.tail("s", 1500).stdout) == expected.splitlines()
    assert "lacks the stream's tag" in Gateway(limited, "s", ["x5"]).rows([1]).error()
    assert "has no label" in run("select", "--stream", "s", "--from", limited.http, status=1).stderr


def test_a_stream_that_is_warming_up_says_so(serve):
    daemon = serve()
    Gateway(daemon, "s", ["a"]).rows([1]).acknowledged()
    eventually(lambda: daemon.status("s"))
    assert "too few rows" in run("dimension", "--stream", "s", "--from", daemon.http, status=1).stderr


@pytest.mark.parametrize("method", METHODS)
def test_the_default_report_fits_a_screen_and_all_lists_every_tag(tmp_path, method):
    rows = plant(500, 60, drivers=1)
    command = ["select", save(tmp_path / "t.csv", rows, label=rows[:, 0] > 0), "--label", "label", "--method", method]
    brief = run(*command).stdout
    assert len(brief.splitlines()) <= 24 and "and 45 more" in brief
    assert sum(line.startswith("x") for line in run(*command, "--all").stdout.splitlines()) == 60


def test_mi_lists_the_strongest_pairs_and_one_tags_partners_as_its_matrix_has_them(tmp_path):
    path = save(tmp_path / "t.csv", plant(500, 14))
    matrix = table_of(run("mi", path).stdout, index_col=0)
    above = matrix.where(np.triu(np.ones(matrix.shape, bool), 1)).stack().dropna().sort_values(ascending=False)
    pairs = table_of(run("mi", path, "--pairs", 5).stdout)
    assert list(zip(zip(pairs.tag, pairs.partner), pairs.bits)) == list(above[:5].items())
    assert len(table_of(run("mi", path, "--pairs", 1000).stdout)) == 14 * 13 // 2
    partners = table_of(run("mi", path, "--tag", "x9").stdout)
    assert list(zip(partners.partner, partners.bits)) == list(matrix.x9.drop("x9").nlargest(10).items())
    assert table_of(run("mi", path, "--tag", "x9", "--pairs", 2).stdout).equals(partners[:2])
    assert 'has no tag "y"' in run("mi", path, "--tag", "y", status=1).stderr
