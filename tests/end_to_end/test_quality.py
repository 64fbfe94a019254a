import importlib

import numpy as np
import pandas as pd
import pytest
from sklearn.neighbors import KNeighborsClassifier

from harness import MIFE, eventually, run, save, shared, table_of, vectors_of

pytestmark = pytest.mark.optimised


@pytest.fixture
def scoreboard(monkeypatch):
    monkeypatch.syspath_prepend(shared("reference"))
    return importlib.import_module


def test_soft_sensors_on_later_rows_do_better_than_on_pca(scoreboard):
    ratios = scoreboard("plants").sensors(MIFE, shared("data")).ratio
    print(ratios, ratios.mean())
    assert ratios.mean() <= 0.99 and ratios.max() <= 1.15


def test_vectors_move_little_when_a_tenth_of_the_tags_is_missing(scoreboard):
    moved = scoreboard("plants").gaps(MIFE, shared("data")).moved
    print(moved, moved.mean())
    assert moved.mean() <= 14


def test_a_stream_settled_on_real_history_holds_its_variance_or_says_so(serve, tmp_path):
    daemon = serve()
    for number, path in enumerate(sorted(shared("data/faults").glob("*/*.train.csv*"))):
        table = pd.read_csv(path)
        if len(table) < 2000:
            continue
        stream, learned = f"s{number}", len(table) * 3 // 4
        daemon.send(save(tmp_path / "t.csv", table.to_numpy(float)[:learned]), stream, "--normal")
        assert daemon.status(stream)["model"]["settled"]
        daemon.send(save(tmp_path / "t.csv", table.to_numpy(float)[learned:]), stream)
        published = table_of(daemon.tail(stream, 128, len(table) - 128).stdout).residual.mean()
        eventually(lambda: daemon.status(stream)["recent"]["residual"] == pytest.approx(published, rel=1e-3))
        status = daemon.status(stream)
        print(path.name, status["recent"]["variance_held"], published, status["model"])
        assert status["recent"]["variance_held"] >= 0.85 or "variance" in daemon.findings(stream)


def test_vectors_classify_better_than_those_of_pca_and_shrug_off_spikes(scoreboard):
    quality = scoreboard("quality")
    tables = [pd.read_csv(path) for path in sorted(shared("data/labelled").glob("*.csv"))]
    scores = pd.DataFrame(
        quality.compare(MIFE, table.drop(columns="label").to_numpy(float), table.label.to_numpy()) for table in tables)
    print(scores, scores.mean())
    assert scores["mife"].mean() >= scores["pca"].mean() + 0.4
    assert (scores["mife"] >= scores["pca"] - 2.5).all()
    assert scores["mife spiked"].mean() >= scores["mife"].mean() - 0.5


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
