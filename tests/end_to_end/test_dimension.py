import json

import numpy as np
import pytest

from harness import run, save, shared

both_methods = pytest.mark.parametrize("method", ["adlpca", pytest.param("lpca", marks=pytest.mark.optimised)])


def dimension(path, *options):
    return json.loads(run("dimension", path, "--json", *options).stdout)


def manifold(d, rows=1500, seed=0):
    """A cube of d dimensions, bent through 50 by sines."""
    random = np.random.default_rng(seed)
    angles = random.uniform(-1, 1, (rows, d)) @ random.normal(size=(d, 50)) / np.sqrt(d) + random.uniform(0, 6.3, 50)
    return np.sin(angles) + 0.001 * random.normal(size=(rows, 50))


@both_methods
@pytest.mark.parametrize("name, low, high", [
    ("wdbc", 9.1, 11.5), ("page_blocks", 3.0, 3.8), ("iris", 3.5, 4), ("banknote", 3.5, 4),
])
def test_public_sets_have_their_published_dimension(method, name, low, high):
    result = dimension(shared(f"data/labelled/{name}.csv"), "--label", "label", "--method", method)
    print(name, method, result["dimension"])
    assert low <= result["dimension"] <= high
    assert result["curve"][0]["k"] == pytest.approx(0.3 * result["rows"], abs=0.5)


@both_methods
@pytest.mark.parametrize("d", [1, 2, 3, 4, 5])
def test_curved_manifolds_have_their_known_dimension(tmp_path, method, d):
    result = dimension(save(tmp_path / "t.csv", manifold(d, seed=d)), "--method", method)
    print(d, method, result["dimension"])
    assert result["dimension"] == pytest.approx(d, abs=0.5)


def test_duplicate_rows_a_far_outlier_or_a_few_holes_leave_the_estimate(tmp_path):
    rows = manifold(3, 1000)
    outlier, holes = rows.copy(), rows.copy()
    outlier[7, ::2] = 1e30
    holes[::20, 3] = np.nan
    for odd, note in ((np.repeat(rows, 5, axis=0), "duplicates: 4000"), (outlier, "outlier: 1"), (holes, "value: 50")):
        result = dimension(save(tmp_path / "t.csv", odd))
        assert result["dimension"] == pytest.approx(3, abs=0.2)
        assert note in result["notes"][0]


@pytest.mark.optimised
def test_a_long_file_is_sampled_and_says_so_and_threads_change_nothing(tmp_path):
    path = save(tmp_path / "t.csv", manifold(2, 12_000)[:, :10])
    done = run("dimension", path, "--threads", 1)
    assert "a seeded sample of 8000 of the 12000 rows" in done.stderr and done.stdout.startswith("dimension 2.0")
    assert run("dimension", path, "--threads", 3).stdout == done.stdout


def test_too_few_rows_are_named():
    assert "too few rows. It has 2 that differ" in run("dimension", "-", input="1,2\n3,4\n" * 50, status=1).stderr
    assert "A file or --stream" in run("dimension", status=2).stderr
