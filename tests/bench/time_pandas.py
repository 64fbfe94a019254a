"""Prints the seconds that pandas takes to read a table, or with scikit-learn to do what `mife reduce` does.

    time_pandas.py read|reduce FILE
"""

import os
import sys
import time

import pandas as pd
from sklearn.decomposition import PCA
from sklearn.preprocessing import StandardScaler

start = time.perf_counter()
table = pd.read_csv(sys.argv[2])
if sys.argv[1] == "reduce":
    vectors = PCA(16).fit_transform(StandardScaler().fit_transform(table.to_numpy()))
    pd.DataFrame(vectors.astype("float32")).to_csv(os.devnull, index=False)
print(time.perf_counter() - start)
