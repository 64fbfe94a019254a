import importlib.util

import numpy as np
import pandas as pd
import pytest
from sklearn.neighbors import KNeighborsClassifier

from harness import MIFE, run, save, shared, table_of, vectors_of

pytestmark = pytest.mark.optimised


def test_vectors_classify_better_than_those_of_pca_and_shrug_off_spikes():
    spec = importlib.util.spec_from_file_location("quality", shared("reference/quality.py"))
    quality = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(quality)
    tables = [pd.read_csv(path) for path in sorted(shared("data/labelled").glob("*.csv"))]
    scores = pd.DataFrame(
        quality.compare(MIFE, table.drop(columns="label").to_numpy(float), table.label.to_numpy()) for table in tables)
    print(scores, scores.mean())
    assert scores["mife"].mean() >= scores["pca"].mean() + 0.5
    assert (scores["mife"] >= scores["pca"] - 2.5).all()
    assert scores["mife spiked"].mean() >= scores["mife"].mean() - 1.5


def test_a_classifier_trained_on_early_live_vectors_still_works_on_late_ones(tmp_path):
    table = pd.read_csv(shared("data/labelled/gas_drift.csv"))
    for seed in range(3):
        shuffled = table.sample(frac=1, random_state=seed)
        shuffled.to_csv(tmp_path / "t.csv", index=False)
        printed = run("reduce", tmp_path / "t.csv", "--as-live", "--components", 6, "--label", "label").stdout
        vectors = vectors_of(printed)
        labels = shuffled.label.to_numpy()
        accuracy = KNeighborsClassifier().fit(vectors[:1500], labels[:1500]).score(vectors[-1500:], labels[-1500:])
        print("accuracy", accuracy)
        assert accuracy >= 0.95


@pytest.mark.parametrize("upset", ["stop", "d01_te", "d04_te", "d06_te", "d13_te"])
def test_normal_rows_keep_their_vectors_after_an_upset_of_twice_the_memory(tmp_path, upset):
    normal = np.loadtxt(shared("data/tep/d00_te.dat"))
    abnormal = np.zeros((1, 52)) if upset == "stop" else np.loadtxt(shared(f"data/tep/{upset}.dat"))[160:]
    rows = np.vstack([normal] * 7 + [np.resize(abnormal, (10_000, 52))] + [normal])
    printed = run("reduce", save(tmp_path / "t.csv", rows), "--as-live", "--memory", 5000).stdout
    vectors, residual = vectors_of(printed), table_of(printed).residual.to_numpy()
    before, after = vectors[6 * 960:7 * 960], vectors[-960:]
    moved = np.linalg.norm(after - before) / np.linalg.norm(before)
    print("moved", moved)
    assert moved <= 0.2
    assert residual[-960:].mean() == pytest.approx(1, abs=0.2)
    assert residual[-1760:-960].mean() > 2, "the upset has come to look normal"
