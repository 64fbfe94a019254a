"""mife.Model in Python, against the daemon's own vectors."""

import pickle
import zlib

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

import mife
from harness import plant, run, table_of, vectors_of
from mife import _schema
from test_python_client import read, send, subscribe


def awkward_plant(rows, seed=0):
    values = plant(rows, 8, seed=seed)
    values[np.random.default_rng(seed).random(values.shape) < 0.03] = np.nan
    frame = pd.DataFrame(values).add_prefix("x")
    return frame.assign(offset=1e9 + frame.x0 / 100, tiny=frame.x1 * 1e-20, skewed=np.exp(3 * frame.x2), constant=7.0,
                        valve=(frame.x3 > 0) * 1.0, mode=frame.x4.round(), rare=(frame.x5 > 4) * 1.0, dead=np.nan)


def with_faults(frame):
    frame = frame.copy()
    for place, value in enumerate((1e30, -1e30, 1e300, np.inf, -np.inf, 0.5)):
        for column in range(frame.shape[1]):
            frame.iat[place * frame.shape[1] + column, column] = value
    frame.iloc[-1] = np.nan
    return frame


def assert_same(projection, table):
    """To 1e-4. A spike in a z-score makes a row so large that float32 holds only 1e-6 of it."""
    vectors = table.filter(regex=r"^z\d+$").to_numpy()
    assert projection.vectors.shape == vectors.shape
    allowed = np.maximum(1e-4, 1e-6 * np.abs(vectors).max(axis=1, keepdims=True))
    assert (np.abs(projection.vectors - vectors) / allowed).max() <= 1
    np.testing.assert_allclose(projection.coverage, table["coverage"], atol=1e-6)
    np.testing.assert_allclose(projection.residual, table["residual"], rtol=1e-3, atol=1e-4)


def control(daemon, *arguments):
    return run("model", *arguments, "--stream", "s", "--from", daemon.http)


def saved_model(folder, frame, *options):
    """The file, and what `mife reduce` printed."""
    frame.to_csv(folder / "t.csv", index=False)
    printed = run("reduce", folder / "t.csv", "--components", 3, "--save-model", folder / "model", *options).stdout
    return folder / "model", printed


@pytest.fixture(scope="module")
def learned(tmp_path_factory):
    frame = pd.DataFrame(plant(300, 6)).add_prefix("x")
    path, printed = saved_model(tmp_path_factory.mktemp("learned"), frame)
    return path, frame, vectors_of(printed)


@pytest.mark.parametrize("method", ["mi", "mife", "mipca", "pca"])
def test_an_exported_model_reproduces_the_daemons_vectors(serve, tmp_path, method):
    daemon = serve(f"defaults: {{components: 4, window: 200, method: {method}}}")
    history, later = awkward_plant(600), with_faults(awkward_plant(400, seed=1))
    send(daemon, history, tags=history.columns)
    read(daemon, 600)
    control(daemon, "freeze")
    control(daemon, "export", tmp_path / "model")
    send(daemon, later, tags=later.columns)
    model, batches = mife.Model.load(tmp_path / "model"), list(subscribe(daemon, 600, stop=1000))
    assert {(batch.frozen, batch.model) for batch in batches} == {(True, model.version)}
    assert (model.method, model.stream) == (method, "s")
    assert_same(model.project(later), pd.concat(batch.to_pandas() for batch in batches))


def test_a_counter_is_taken_only_as_its_rate_and_a_tag_left_out_is_not_needed(serve, tmp_path):
    daemon = serve("defaults: {components: 3, window: 200, counters: [total]}")
    frame = pd.DataFrame(plant(500, 5), pd.date_range("2024-01-01", periods=500, freq="s")).add_prefix("x")
    frame = frame.assign(total=(20 + frame.x0).cumsum(), row_number=np.arange(500.0))
    send(daemon, frame[:400], tags=frame.columns)
    read(daemon, 400)
    control(daemon, "freeze")
    control(daemon, "export", tmp_path / "model")
    send(daemon, frame[400:], tags=frame.columns)
    model = mife.Model.load(tmp_path / "model")
    assert model.feature_names_in_[-2:].tolist() == ["rate(total)", "row_number"]
    for raw in (frame, frame.to_numpy()):
        with pytest.raises(ValueError, match=r"rate\(total\)"):
            model.transform(raw)
    rates = frame.assign(**{"rate(total)": frame.total.diff()}).drop(columns="row_number")
    assert_same(model.project(rates[400:]), read(daemon, 500, start=400))


def test_a_model_saved_from_a_file_reproduces_its_vectors(tmp_path):
    frame = awkward_plant(600).drop(columns="dead")
    frame.iloc[::97, 3] = 1e30
    path, printed = saved_model(tmp_path, frame)
    assert_same(mife.Model.load(path).project(frame), table_of(printed))


def test_a_loop_stops_at_a_new_epoch_unless_told_what_to_do(serve):
    daemon, changes = serve("defaults: {components: 3, window: 100}"), []
    send(daemon, plant(200, 6))
    old = list(subscribe(daemon, stop=200))[-1].epoch
    control(daemon, "reset")
    send(daemon, plant(200, 6, seed=1))
    with pytest.raises(mife.EpochChanged) as raised:
        read(daemon, 400)
    assert (raised.value.expected, raised.value.position.row) == (old, 200)
    assert len(read(daemon, 400, raised.value.position)) == 200
    for start, options in ((mife.Position(200, old), {}), (300, {"epoch": old})):
        with pytest.raises(mife.EpochChanged):
            read(daemon, 400, start, **options)
    assert len(read(daemon, 400, on_new_epoch=changes.append)) == 400
    assert [change.position for change in changes] == [raised.value.position]


@pytest.mark.optimised
def test_every_kind_of_table_gives_the_same_vectors(learned):
    path, frame, vectors = learned
    model, shuffled = mife.Model.load(path), frame.assign(note="text").iloc[:, ::-1]
    for table in (shuffled, frame.to_numpy(), frame.to_numpy().tolist(), pd.DataFrame(frame.to_numpy()),
                  shuffled.to_dict("list"), shuffled.to_records()):
        np.testing.assert_allclose(model.transform(table), vectors, atol=1e-4)
    for row in (shuffled.iloc[0], shuffled.iloc[0].to_dict()):
        np.testing.assert_allclose(model.transform(row), vectors[:1], atol=1e-4)
    np.testing.assert_allclose(model.transform(np.tile(frame, (600, 1)))[-300:], vectors, atol=1e-4)
    assert model.transform(frame[:0]).shape == (0, 3)
    assert model.project(np.ma.masked_all((1, 6))).coverage == 0
    for table, complaint in ((frame.drop(columns="x2"), "no column for 'x2'"), (np.ones((2, 5)), "rows of 6 values"),
                             (np.ones(6), "2-D")):
        with pytest.raises(ValueError, match=complaint):
            model.transform(table)


@pytest.mark.optimised
def test_it_works_as_a_scikit_learn_transformer(learned):
    path, frame, _ = learned
    model, labels = mife.Model.load(path), frame.x0 > 0
    assert (model.n_features_in_, list(model.feature_names_in_)) == (6, list(frame))
    pipeline = make_pipeline(model, LogisticRegression())
    assert cross_val_score(pipeline, frame, labels, error_score="raise").min() > 0.8
    thawed = pickle.loads(pickle.dumps(pipeline.fit(frame, labels)))
    assert (thawed.predict_proba(frame) == pipeline.predict_proba(frame)).all()
    assert list(pipeline[:1].get_feature_names_out()) == ["z1", "z2", "z3"]
    expected = pd.DataFrame(model.transform(frame[5:]), frame.index[5:], ["z1", "z2", "z3"])
    pipeline.set_output(transform="pandas")
    for copy in (clone(model), pickle.loads(pickle.dumps(model)), model.set_params(**model.get_params())):
        pd.testing.assert_frame_equal(copy.fit(frame[:2]).transform(frame[5:]), expected)


@pytest.mark.optimised
@pytest.mark.filterwarnings("ignore:Unexpected end-group tag")  # Protobuf 4.21 says so of one of the flipped bits.
def test_bad_files_are_refused_by_name(learned, tmp_path):
    content = learned[0].read_bytes()

    def rewritten(format_version=2, **first_tag):
        file = _schema.ModelFile.FromString(content)
        model = _schema.Model.FromString(file.model)
        for field, value in first_tag.items():
            setattr(model.tags[0], field, value)
        file.model, file.format_version = model.SerializeToString(), format_version
        file.crc32 = zlib.crc32(file.model)
        return file.SerializeToString()

    for bad, complaint in ((b"", "not a mife model"), (b"time,a,b\n", "not a mife model"),
                           (content[:-9], "cut short"), (rewritten(3), "format 3, which is newer"),
                           (rewritten(gain=np.nan), "not finite"), (rewritten(loadings=b""), "wrong width"),
                           (rewritten(knots=b"", linear=False), "wrong knots"), (rewritten(name="x1"), "one name"),
                           (rewritten(limits=bytes(8)), "wrong limits"), (rewritten(fill=bytes(8)), "wrong fill")):
        (tmp_path / "bad").write_bytes(bad)
        with pytest.raises(mife.BadModelFile, match=f"bad: .*{complaint}"):
            mife.Model.load(tmp_path / "bad")
    for place in range(len(content)):
        for bad in (content[:place], content[:place] + bytes([content[place] ^ 1]) + content[place + 1:]):
            with pytest.raises(mife.BadModelFile):
                mife.Model(bad)
