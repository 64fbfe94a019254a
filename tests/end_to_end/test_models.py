import json
import signal

import numpy as np
import pandas as pd
import pytest

from harness import eventually, plant, run, save, shared, table_of, vectors_of
from wire import Consumer, Gateway, names

SMALL = "defaults: {window: 100, components: 3, memory: 1000}"
NORMAL, OTHER = plant(3000, 12), 2 + 1.5 * plant(3000, 12, seed=1)
PROBE = NORMAL[-100:]


def project(daemon, rows, tags=names(12), stream="s"):
    """Sends rows, and returns a consumer that has read their vectors."""
    gateway = Gateway(daemon, stream, tags)
    start = daemon.status(stream)["rows_in"]
    gateway.rows(rows).acknowledged().close()
    return Consumer(daemon, stream, from_row=start).read_to(start + len(rows))


def moved(one, other):
    return np.linalg.norm(one.vectors() - other.vectors()) / np.linalg.norm(other.vectors())


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL])
def test_a_frozen_stream_gives_a_row_the_same_vector_after_a_change_of_regime_and_a_restart(serve, stop):
    daemon = serve(SMALL)
    project(daemon, NORMAL[:700])
    assert "frozen on version 7" in daemon.model("freeze", "s").stdout
    before = project(daemon, PROBE).batches
    project(daemon, OTHER)
    daemon.restart(stop)
    project(daemon, OTHER[:130])
    after = project(daemon, PROBE).batches
    for field in ("values", "residual", "coverage"):
        assert [v for b in after for v in getattr(b, field)] == [v for b in before for v in getattr(b, field)]
    assert {(b.model, b.epoch, b.frozen) for b in before + after} == {(7, before[0].epoch, True)}
    assert "drifted" in eventually(lambda: daemon.findings("s")), "it has gone on learning"


def test_a_tag_that_turns_out_to_be_a_totaliser_does_not_change_a_frozen_model(serve):
    daemon = serve(SMALL)
    project(daemon, np.column_stack([NORMAL[:700, :11], np.zeros(700)]))
    daemon.model("freeze", "s")
    probe = np.column_stack([PROBE[:, :11], np.zeros(100)])
    before = project(daemon, probe)
    project(daemon, np.column_stack([NORMAL[:700, :11], np.arange(700)]))
    eventually(lambda: daemon.status("s")["totalisers"] == ["x11"])
    assert list(project(daemon, probe).batches[0].residual) == list(before.batches[0].residual)


def test_a_thawed_stream_follows_again_on_aligned_axes_in_the_same_epoch(serve):
    daemon = serve(SMALL)
    project(daemon, NORMAL[:500])
    daemon.model("freeze", "s")
    frozen = project(daemon, PROBE)
    project(daemon, NORMAL[500:2500])
    daemon.model("thaw", "s")
    project(daemon, NORMAL[2500:2700])
    thawed = project(daemon, PROBE)
    assert thawed.batches[0].model > frozen.batches[0].model and not thawed.batches[0].frozen
    assert thawed.batches[0].epoch == frozen.batches[0].epoch
    assert 0 < moved(thawed, frozen) < 0.15


def test_accepting_a_drift_begins_an_epoch_that_fits_and_the_old_model_can_come_back(serve):
    daemon = serve(SMALL)
    project(daemon, NORMAL[:2000])
    daemon.model("freeze", "s")
    old = project(daemon, PROBE)
    daemon.model("thaw", "s")
    drifted = [project(daemon, OTHER) for _ in range(2)][-1].batches[-1]
    assert "drifted" in daemon.findings("s") and np.mean(drifted.residual) > 3
    watcher = Consumer(daemon, "s")
    assert "a new epoch starts at row 8100" in daemon.model("accept", "s").stderr
    eventually(lambda: watcher.read().heartbeat.epoch == drifted.epoch + 1)
    daemon.restart(signal.SIGKILL)
    accepted = project(daemon, OTHER[:100]).batches[0]
    assert accepted.epoch == drifted.epoch + 1 and np.mean(accepted.residual) < 1.3
    project(daemon, OTHER)
    daemon.model("use", "s", old.batches[0].model)
    again = project(daemon, PROBE)
    assert moved(again, old) == 0
    assert (again.batches[0].model, again.batches[0].epoch) == (old.batches[0].model, drifted.epoch + 2)


def test_a_reset_stream_gives_what_a_new_one_would(serve):
    daemon = serve(SMALL)
    old = project(daemon, NORMAL[:750]).batches[-1]
    assert "warming up" in daemon.model("reset", "s").stdout
    daemon.restart(signal.SIGKILL)
    anew = project(daemon, OTHER[:500])
    assert moved(anew, project(daemon, OTHER[:500], stream="new")) == 0
    assert anew.batches[0].epoch == old.epoch + 1 and anew.batches[0].model > old.model


def test_the_latest_versions_and_the_frozen_ones_are_kept(serve, tmp_path):
    daemon = serve(SMALL)
    project(daemon, NORMAL[:200])
    daemon.model("freeze", "s")
    daemon.model("thaw", "s")
    batch = project(daemon, NORMAL[200:1500]).batches[-3]
    daemon.restart()
    listed = json.loads(daemon.model("list", "s", "--json").stdout)
    assert [(v["version"], v["first_row"]) for v in listed["versions"]] == [(n, 100 * n) for n in (2, *range(8, 16))]
    assert "in use" in daemon.model("list", "s").stdout.splitlines()[9]
    assert "version 3 is not among" in daemon.model("use", "s", 3, status=1).stderr

    daemon.model("export", "s", tmp_path / "m", "--version", batch.model)
    rows = save(tmp_path / "t.csv", NORMAL[batch.first_row:batch.first_row + 100])
    printed = run("reduce", rows, "--model", tmp_path / "m").stdout
    np.testing.assert_allclose(vectors_of(printed).ravel(), batch.values, atol=1e-5)
    project(daemon, plant(1, 13), names(13))
    assert daemon.model("use", "s", tmp_path / "m").stderr == "", "its own model begins no epoch"
    assert batch.model <= daemon.status("s")["model"]["version"] <= 15, "the versions after it may be the same model"


@pytest.mark.parametrize("method", ["mi", "mife", "mipca", "pca"])
def test_a_saved_model_projects_as_it_did_whatever_the_order_of_the_columns(tmp_path, method):
    table = pd.DataFrame(NORMAL).add_prefix("x").assign(row=np.arange(3000), total=np.cumsum(NORMAL[:, 0] ** 2))
    table.to_csv(tmp_path / "t.csv", index=False)
    options = ("--method", method, "--counters", "total", "--save-model", tmp_path / "m")
    learned = run("reduce", tmp_path / "t.csv", *options).stdout
    assert run("reduce", tmp_path / "t.csv", "--model", tmp_path / "m").stdout == learned
    table.drop(columns="row").assign(more=1.5).iloc[:, ::-1].to_csv(tmp_path / "u.csv", index=False)
    again = run("reduce", tmp_path / "u.csv", "--model", tmp_path / "m").stdout
    np.testing.assert_allclose(table_of(again), table_of(learned), atol=1e-4, rtol=1e-3)
    table.drop(columns="x3").to_csv(tmp_path / "u.csv", index=False)
    assert 'needs the tag "x3"' in run("reduce", tmp_path / "u.csv", "--model", tmp_path / "m", status=1).stderr


def test_a_stream_starts_from_a_saved_model_with_no_warm_up_and_takes_a_new_one_at_a_restart(serve, tmp_path):
    def save_model(rows):
        path = save(tmp_path / "t.csv", rows)
        return vectors_of(run("reduce", path, "--method", "pca", "--save-model", tmp_path / "m").stdout)

    expected = save_model(NORMAL)
    daemon = serve("streams: {s: {model: ../m, window: 100}}")
    first = project(daemon, np.column_stack([np.ones(1), NORMAL[:1, ::-1]]), ["more", *names(12)[::-1]])
    np.testing.assert_allclose(first.vectors(), expected[:1], atol=1e-5)
    assert first.batches[0].settled and first.batches[0].frozen and first.coverage() == 1
    daemon.model("thaw", "s")
    daemon.restart(signal.SIGKILL)
    followed = project(daemon, NORMAL)
    assert followed.batches[-1].model > 1 and followed.batches[-1].epoch == first.batches[0].epoch
    assert np.linalg.norm(followed.vectors() - expected) < 0.1 * np.linalg.norm(expected)

    expected = save_model(OTHER)
    daemon.restart()
    other = project(daemon, OTHER[:10])
    np.testing.assert_allclose(other.vectors(), expected[:10], atol=1e-5)
    assert other.batches[0].epoch == first.batches[0].epoch + 1


@pytest.mark.parametrize("start", ["fault", "stop", "five rows"])
def test_a_saved_model_is_not_anchored_to_a_poor_start(serve, tmp_path, start):
    run("reduce", save(tmp_path / "t.csv", NORMAL), "--components", 3, "--save-model", tmp_path / "m")
    daemon, faulty = serve("defaults: {model: ../m, window: 100, memory: 1000}"), NORMAL + 2 * np.eye(12)[0]
    project(daemon, {"fault": faulty[:1000], "stop": np.tile(NORMAL[0], (1000, 1)), "five rows": NORMAL[:5]}[start])
    Gateway(daemon, "s", names(12), run=2).flush().acknowledged()
    daemon.model("thaw", "s")
    if start == "fault":
        assert np.mean(project(daemon, faulty).batches[-1].residual) > 1.5
    last = [project(daemon, NORMAL) for _ in range(3)][-1].batches[-1]
    assert last.model > 1 and np.mean(last.residual) == pytest.approx(1, abs=0.3)


@pytest.mark.parametrize("method", ["mi", "mife"])
def test_an_accepted_model_keeps_its_width_and_forgets_the_old_plant(serve, tmp_path, method):
    table = save(tmp_path / "t.csv", NORMAL)
    run("reduce", table, "--components", 4, "--method", method, "--save-model", tmp_path / "m")
    daemon = serve("defaults: {model: ../m, window: 100, memory: 2000}")
    project(daemon, np.vstack([NORMAL, OTHER[:1000]]))
    daemon.model("accept", "s")
    later = [project(daemon, OTHER) for _ in range(2)][-1]
    assert later.vectors().shape[1] == 4 and later.vectors().std(0).min() > 0 and later.batches[-1].settled
    assert np.mean([batch.residual for batch in later.batches]) == pytest.approx(1, abs=0.2)


def test_a_saved_model_releases_the_rows_of_a_stream_that_is_warming_up(serve, tmp_path):
    expected = vectors_of(run("reduce", save(tmp_path / "t.csv", NORMAL), "--save-model", tmp_path / "m").stdout)
    daemon = serve()
    Gateway(daemon, "s", names(12)).rows(NORMAL[:37]).acknowledged()
    for verb, *more in (["freeze"], ["accept"], ["export", "-"]):
        assert "until the first window is full" in daemon.model(verb, "s", *more, status=1).stderr
    daemon.model("use", "s", tmp_path / "m")
    project(daemon, NORMAL[37:1000])
    np.testing.assert_allclose(Consumer(daemon, "s", from_row=0).read_to(1000).vectors(), expected[:1000], atol=1e-5)


def test_a_model_that_does_not_suit_or_is_damaged_is_refused_with_the_cause(serve, tmp_path):
    daemon, model = serve(SMALL), tmp_path / "m"
    before = project(daemon, NORMAL[:200]).batches[-1]
    for rows, options, cause in ((NORMAL, ("--components", 2), "has 2 components"),
                                 (NORMAL, ("--components", 3, "--method", "pca"), "has method pca"),
                                 (plant(500, 13), ("--components", 3), 'needs the tag "x12"')):
        run("reduce", save(tmp_path / "t.csv", rows), *options, "--save-model", model)
        assert cause in daemon.model("use", "s", model, status=1).stderr
    whole = model.read_bytes()
    for data, cause in ((whole[:-9], "damaged or cut short"), (whole[:999] + b"!?" + whole[1001:], "damaged"),
                        (whole.replace(b"\x10\x02", b"\x10\x03", 1), "format version 3"),
                        (b"a,b\n", "not a mife model"), (b"", "not a mife model")):
        model.write_bytes(data)
        assert cause in run("reduce", tmp_path / "t.csv", "--model", model, status=1).stderr
        status, body = daemon.post("/api/v1/streams/s/model/use", data)
        assert status == 400 and cause in body
    (tmp_path / "c.yaml").write_text("streams:\n  s:\n    model: m\n")
    assert "c.yaml:3: streams.s.model" in run("serve", "--config", tmp_path / "c.yaml", "--check", status=1).stderr
    after = project(daemon, PROBE).batches[0]
    assert after.epoch == before.epoch and not after.frozen


@pytest.mark.optimised
def test_a_saved_model_finds_the_tennessee_eastman_faults(tmp_path):
    def reduce(rows, *options):
        printed = run("reduce", save(tmp_path / "t.csv", rows[:, [*range(22), *range(41, 52)]]), *options).stdout
        return vectors_of(printed), table_of(printed).residual.to_numpy()

    def statistics(name):
        vectors, residual = reduce(np.loadtxt(shared(f"data/tep/{name}_te.dat")), "--model", tmp_path / "m")
        centred = vectors - usual.mean(0)
        return np.column_stack([((centred @ np.linalg.inv(np.cov(usual.T))) * centred).sum(1), residual])

    usual, _ = reduce(np.loadtxt(shared("data/tep/d00.dat")).T, "--components", 9, "--save-model", tmp_path / "m")
    normal = statistics("d00")
    # The lowest pair of limits, at one quantile of both, that raises at most 2% false alarms.
    limits = next(pair for pair in np.sort(normal, axis=0) if (normal > pair).any(1).mean() <= 0.02)
    found = np.mean([(statistics(f"d{fault:02}")[160:] > limits).any(1).mean() for fault in range(1, 22)])
    print("found", found, "false alarms", (normal > limits).any(1).mean())
    assert found >= 0.64
