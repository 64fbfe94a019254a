import numpy as np
import pandas as pd
import pytest

import naive
from harness import plant, run, save, shared, table_of


def check_against_scikit_learn(path, bins, *options):
    matrix = table_of(run("mi", path, "--bins", bins, *options).stdout, index_col=0)
    table = pd.read_csv(path, float_precision="round_trip").drop(columns="label", errors="ignore")
    assert list(matrix.index) == list(matrix.columns) == list(table.columns)
    np.testing.assert_array_equal(matrix, matrix.T)
    codes = naive.codes_of(table, bins)
    pairs = np.transpose(np.triu_indices(len(matrix)))
    for i, j in np.random.default_rng(0).permutation(pairs)[:400]:
        both = codes[:, [i, j]][~np.isnan(codes[:, [i, j]]).any(1)].astype(int)
        assert matrix.iat[i, j] == pytest.approx(naive.bits(*both.T), abs=1e-5)


@pytest.mark.parametrize("name, bins", [
    ("iris", 8), ("energy", 5), ("steel_plates", 16), ("turbofan", 2), ("tep_faults", 11), ("gas_drift", 8),
])
def test_mi_agrees_with_scikit_learn_on_public_sets(name, bins):
    check_against_scikit_learn(shared(f"data/labelled/{name}.csv"), bins, "--label", "label")


@pytest.mark.optimised
def test_mi_counts_every_row_of_a_table_that_is_too_large_for_the_sample(tmp_path):
    values = plant(9000, 1000)
    codes = np.clip((2 * values / values.std(0)).round() + 3, 0, 7).astype(int)  # No level is rare.
    check_against_scikit_learn(save(tmp_path / "t.csv", codes), 8)


def test_mi_agrees_with_scikit_learn_on_a_long_file_with_missing_values(tmp_path):
    rows = plant(150_000, 5).round(3)
    rows[:, 1:][np.random.default_rng(1).random((150_000, 4)) < 0.05] = np.nan
    check_against_scikit_learn(save(tmp_path / "t.csv", rows), 8)
