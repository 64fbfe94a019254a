"""Repeats the experiments of the MIFE paper, and prints Markdown tables."""

import io
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import peers
import report
import workloads

METHODS = ("mife", "mipca", "pca", "mi")
PUBLISHED = {"iris": [86.74, 84.44, 84.29, 92.27], "energy": [85.51, 84.86, 82.58, 89.21]}
MOST_ROWS = 2000  # Classified, since an SVM's time grows with their square. All rows are learned.
TAGS = 304


def accuracies(path: Path, method: str) -> tuple[int, list[float]]:
    printed = peers.run(peers.MIFE, "reduce", path, "--label", "label", "--method", method).printed
    table = pd.read_csv(io.StringIO(printed)).sample(frac=1, random_state=0)[:MOST_ROWS]
    vectors = table.filter(regex=r"^z\d+$").to_numpy()
    models = [GaussianNB(), KNeighborsClassifier(), DecisionTreeClassifier(criterion="entropy", random_state=0), SVC()]
    scores = [100 * cross_val_score(model, vectors, table["label"], cv=StratifiedKFold(10)).mean() for model in models]
    return vectors.shape[1], scores


def accuracy() -> None:
    paths = sorted((peers.SHARED / "data/labelled").glob("*.csv"))
    if not paths:
        print(f"The labelled sets are absent from {peers.SHARED}.")
        return
    results = {(path.stem, method): accuracies(path, method) for path in paths for method in METHODS}
    report.heading("Set", "Method (width)", "Naive Bayes", "k-NN", "Tree", "SVM")
    for name, published in PUBLISHED.items():
        report.row(name, "as published", *(f"{score:.1f}" for score in published))
        for method in METHODS:
            width, scores = results[name, method]
            report.row(name, f"`{method}` ({width})", *(f"{score:.1f}" for score in scores))
    report.heading("Mean of the four (width)", *(f"`{method}`" for method in METHODS))
    for path in paths:
        report.row(path.stem, *(f"{np.mean(scores):.1f} ({width})"
                                for width, scores in (results[path.stem, method] for method in METHODS)))


def speed(path: Path) -> None:
    workloads.steady(40_000, TAGS).tofile(path)
    report.heading(f"Time for 40,000 rows of {TAGS} tags, by window", *(f"`{method}`" for method in METHODS))
    for window in (100, 250, 500, 1000, 2000):
        times = (peers.core_times("window", path, TAGS, method=name, window=window, components=16) for name in METHODS)
        report.row(window, *(report.duration(sum(seconds)) for seconds in times))

    report.heading("Mean time of the ten windows around", "`mife`", "`mipca`", "`mipca` recomputed from all rows")
    runs = [peers.core_times(work, path, TAGS, method=method, components=16)
            for work, method in (("window", "mife"), ("window", "mipca"), ("recompute", "mipca"))]
    for windows in (10, 40, 75):
        report.row(f"{500 * windows:,} rows", *(report.duration(sum(run[windows - 5:][:10]) / 10) for run in runs))


if __name__ == "__main__":
    accuracy()
    with tempfile.TemporaryDirectory() as folder:
        speed(Path(folder) / "rows")
