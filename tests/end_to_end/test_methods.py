import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA

import naive
from harness import plant, run, save, shared, vectors_of, without_time


def assert_equal_up_to_sign(vectors, expected, tolerance):
    assert vectors.shape == expected.shape
    signed = vectors * np.sign((vectors * expected).sum(0))
    assert (np.linalg.norm(signed - expected, axis=0) <= tolerance * np.linalg.norm(expected, axis=0)).all()


def reduced(path, method, *options):
    return vectors_of(run("reduce", path, "--method", method, *options).stdout)


def labelled(name):
    path = shared(f"data/labelled/{name}.csv")
    return path, pd.read_csv(path, float_precision="round_trip").drop(columns="label").to_numpy(float)


@pytest.mark.parametrize("name", ["iris", "wdbc", "page_blocks", "gas_drift", "tep_faults"])
def test_pca_matches_scikit_learn_on_standardised_data(name):
    path, values = labelled(name)
    expected = PCA(0.9, svd_solver="full").fit_transform(naive.z_scores(values))
    assert_equal_up_to_sign(reduced(path, "pca", "--label", "label"), expected, 5e-3)


def test_pca_loses_nothing_to_an_offset_or_a_moving_mean(tmp_path):
    values = plant(3000, 8) + np.linspace(0, 20, 3000)[:, None] * np.arange(8) + 1e9
    vectors = reduced(save(tmp_path / "t.csv", values), "pca", "--components", 3, "--window", 70)
    assert_equal_up_to_sign(vectors, PCA(3).fit_transform(naive.z_scores(values - 1e9)), 1e-3)


@pytest.mark.parametrize("name, window", [("wdbc", 600), ("banknote", 2000), ("energy", 100)])
def test_mipca_matches_its_formula(name, window):
    path, values = labelled(name)
    if window == 100:  # Pooling over windows is exact where the bins cannot move.
        values = values[:, 2:]
    tags = ",".join(pd.read_csv(path).columns[-1 - values.shape[1]:-1])
    printed = run("reduce", path, "--tags", tags, "--method", "mipca", "--components", 3, "--window", window).stdout
    axes = naive.leading(naive.mi_matrix(naive.codes_of(values)), 3)[1]
    assert_equal_up_to_sign(vectors_of(printed), naive.z_scores(values) @ axes, 1e-3)


@pytest.mark.parametrize("name, window, count", [("iris", 500, 2), ("iris", 50, 2), ("wdbc", 100, 3),
                                                 ("banknote", 500, 1)])
def test_mife_matches_its_formula(name, window, count):
    path, values = labelled(name)
    vectors = reduced(path, "mife", "--label", "label", "--components", count, "--window", window)
    assert_equal_up_to_sign(vectors, naive.z_scores(values) @ naive.mife_axes(values, window, count), 5e-3)


def test_mife_keeps_the_eigenvalues_that_reach_the_share_asked_for():
    path, values = labelled("wdbc")
    matrix = naive.share_entropy_mi(values[:500])
    shares = np.cumsum(naive.leading(matrix, 30)[0]) / np.trace(matrix)
    for retain in (0.85, 0.95, 0.99):
        printed = run("reduce", path, "--label", "label", "--method", "mife", "--retain", retain).stdout
        assert vectors_of(printed).shape[1] == np.argmax(shares >= retain) + 1


@pytest.mark.parametrize("method", ["mife", "mipca", "pca"])
def test_each_method_gives_live_what_it_gives_offline(serve, tmp_path, method):
    path = save(tmp_path / "t.csv", plant(2300, 40, noise=0.05))
    daemon = serve(f"defaults: {{method: {method}, components: intrinsic, settle: 1000}}")
    daemon.send(path, "s", "--batch", 37)
    options = ["--method", method, "--components", "intrinsic", "--settle", 1000]
    expected = run("reduce", path, "--as-live", *options).stdout
    assert without_time(daemon.tail("s", 2300).stdout) == expected.splitlines()
    assert vectors_of(expected).shape[1] == 3
