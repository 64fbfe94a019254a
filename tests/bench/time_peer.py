"""Times a Python peer on rows of raw doubles, and prints the seconds that each window took.

    time_peer.py scikit-learn|oneDAL FILE TAGS WINDOW COMPONENTS
"""

import importlib
import sys
import time

import numpy as np

MODULES = {"scikit-learn": "sklearn.decomposition", "oneDAL": "sklearnex.preview.decomposition"}


def main() -> None:
    peer, path = sys.argv[1:3]
    tags, window_rows, components = map(int, sys.argv[3:])
    model = importlib.import_module(MODULES[peer]).IncrementalPCA(n_components=components)
    with open(path, "rb") as file:
        while (window := np.fromfile(file, count=window_rows * tags).reshape(-1, tags)).size:
            start = time.perf_counter()
            model.partial_fit(window)
            model.transform(window)
            print(time.perf_counter() - start)


if __name__ == "__main__":
    main()
