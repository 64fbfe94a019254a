"""Trains a classifier on a stream's history, and prints its verdict on each new row.

    python classify_live.py 127.0.0.1:7402 reactor labels.csv

labels.csv has the columns time and label, for some of the rows so far.
"""

import sys

import pandas as pd
from sklearn.ensemble import RandomForestClassifier

import mife

address, stream, labels_path = sys.argv[1:]
labels = pd.read_csv(labels_path)
labels["time"] = pd.to_datetime(labels["time"], utc=True)

# Only the settled vectors of the last epoch are comparable with those to come.
settled: list[pd.DataFrame] = []
history = mife.subscribe(address, stream, start=0, stop="now", on_new_epoch=lambda _: settled.clear())
for batch in history:
    if batch.settled:
        settled.append(batch.to_pandas())
if not settled:
    sys.exit(f"{stream} has not settled yet. Send it more rows, or lower its `settle` setting")
known = pd.concat(settled).merge(labels, on="time")
classifier = RandomForestClassifier(30, random_state=0).fit(known.filter(regex=r"^z\d+$").to_numpy(), known["label"])
print(f"trained on {len(known)} rows", file=sys.stderr)

# This goes on where the history ended, through restarts of the daemon.
try:
    for batch in mife.subscribe(address, stream, start=history.position):
        for time, label in zip(batch.time, classifier.predict(batch.vectors)):
            print(f"{time}Z,{label}", flush=True)
except mife.EpochChanged as change:
    sys.exit(f"{change}. Train again")
