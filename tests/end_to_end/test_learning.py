"""The learner works from a sample, and only now and then. These compare it with exact work on every row."""

import numpy as np
import pandas as pd
import pytest

import mife
import naive
from harness import run, save, shared, table_of
from wire import Consumer, Gateway, names

pytestmark = pytest.mark.optimised

MEMORY = 100_000


def bent_plant(rows, tags, drivers, seed):
    random = np.random.default_rng(seed)
    mixed = random.normal(size=(rows, drivers)) @ random.normal(size=(drivers, tags)) / np.sqrt(drivers)
    mixed[:, ::2] = 1.6 * np.tanh(mixed[:, ::2])
    return mixed + 0.3 * random.normal(size=mixed.shape)


def shortfall(tmp_path, values, width):
    """Of the variance that the live model's axes hold, from that of axes found exactly. Rows count by their decay."""
    values = values[:len(values) // 500 * 500]
    run("reduce", save(tmp_path / "t.csv", values), "--as-live", "--components", width, "--settle", 10**7,
        "--totalisers", "keep", "--save-model", tmp_path / "model")
    transform = mife.Model.load(tmp_path / "model")._transform
    scores, loadings = np.nan_to_num(transform._scores(values.T).T), transform._loadings
    weights = np.exp((np.arange(len(values)) // 500 * 500 - len(values)) / MEMORY)
    products = (scores.T * weights) @ scores
    exact = products @ naive.leading(naive.signed_mi_matrix(naive.codes_of(values), weights), width)[1]
    held = [np.trace(basis.T @ products @ basis) / np.trace(products)
            for basis in (np.linalg.qr(axes)[0] for axes in (exact, loadings))]
    print(held)
    return held[0] - held[1]


@pytest.mark.parametrize("name, width", [
    ("labelled/gas_drift.csv", 8), ("labelled/tep_faults.csv", 16), ("labelled/turbofan.csv", 4),
    ("sensors/air.csv.gz", 4), ("sensors/dow.csv.gz", 12), ("sensors/iron_flotation.csv.gz", 8),
    ("faults/smd", 8),
])
def test_on_real_sets_in_their_order_the_axes_hold_as_much_as_exact_ones(tmp_path, name, width):
    path = shared(f"data/{name}")
    path = min(path.glob("*.train.csv*")) if path.is_dir() else path
    table = pd.read_csv(path).drop(columns="label", errors="ignore").select_dtypes("number")
    assert shortfall(tmp_path, table.dropna(axis=1, how="all").ffill().bfill().to_numpy(float), width) < 0.005


@pytest.mark.parametrize("width", [4, 6, 10])
@pytest.mark.parametrize("windows_after", [0, 10])
def test_the_axes_hold_as_much_as_exact_ones_also_soon_after_an_abrupt_change(tmp_path, width, windows_after):
    values = np.vstack([bent_plant(60_000, 40, 4, 1), bent_plant(500 * windows_after, 40, 4, 2)])
    assert shortfall(tmp_path, values, width) < 0.005


@pytest.mark.parametrize("tags, width", [(12, 8), (52, 16), (300, 16)])
def test_a_settled_steady_stream_neither_holds_nor_moves_while_its_sample_is_renewed(serve, tags, width):
    daemon = serve(f"defaults: {{memory: 5000, components: {width}, alarms: false}}")
    values, gateway = bent_plant(60_000, tags, 5, 3), Gateway(daemon, "s", names(tags))
    values[::500] = values[0]
    for first in range(0, len(values), 2000):
        gateway.rows(values[first:first + 2000]).acknowledged()
    consumer = Consumer(daemon, "s", from_row=0).read_to(len(values))
    of_one_row = consumer.vectors()[6000::500]
    assert np.abs(of_one_row - of_one_row[0]).max() < 1e-3 * np.linalg.norm(of_one_row[0])
    assert consumer.batches[-1].model == len(values) // 500 - 1


def test_a_wide_stream_is_seldom_in_alarm_from_its_first_limit_on_and_still_sees_one_sensor(tmp_path):
    values = bent_plant(3000, 1500, 12, 4).round(3)
    values[2800:, 77] += 5
    rows = table_of(run("watch", save(tmp_path / "t.csv", values)).stdout)
    assert rows.alarm[:2800].mean() < 0.02 and rows.alarm[2810:].all()
