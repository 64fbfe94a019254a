"""Opens what earlier builds have stored. The makers in tests/fixtures say what each fixture holds.

Another kind of CPU rounds differently. Where it is that of the fixtures, AVX-512, MIFE_SAME_CPU=1 allows no difference.

Version 1 found MI from tables of counts, which are not kept. So a model that `mi` or `mipca` learns after the
checkpoint need only keep the coordinates of its maker's. All that was stored must stay as it was.
"""

import collections
import contextlib
import json
import os
import random
import re
import signal
import subprocess
import tarfile
import time

import numpy as np
import pytest

from harness import ANY, MIFE, ROOT, Daemon, eventually, run, table_of, vectors_of
from stored_state import LoneNats, Senders, answers_of
from wire import Gateway, generated, names, pb

model_pb = generated("mife/v1/model")

TOLERANCE = 0 if os.environ.get("MIFE_SAME_CPU") else 2e-3


def each(kind):
    return pytest.mark.parametrize("fixture", sorted((ROOT / "tests/fixtures").glob(f"{kind}-v*.tar.xz")),
                                   ids=os.path.basename)


def assert_close(found, expected, what):
    np.testing.assert_allclose(found, expected, rtol=TOLERANCE, atol=TOLERANCE, err_msg=what)


def assert_same_coordinates(found, expected, what, share):
    assert np.linalg.norm(np.subtract(found, expected)) <= share * np.linalg.norm(expected), what


def columns_of(file):
    """By row, since it is no matter how rows are batched."""
    columns = collections.defaultdict(list)
    for line in file.splitlines():
        batch = pb.Vectors.FromString(bytes.fromhex(line.decode()))
        for field in ("model", "epoch", "settled", "frozen", "width"):
            columns[field] += [getattr(batch, field)] * len(batch.time_ns)
        for field in ("time_ns", "coverage", "residual", "values"):
            columns[field] += getattr(batch, field)
    return columns


def compare_vectors(found, expected, stored_rows, is_relearned, what):
    found, expected = columns_of(found), columns_of(expected)
    relearned = np.array([is_relearned(version) for version in expected.get("model", [])], bool)
    for field, per_row in (("values", expected.get("width", [])), ("residual", [1] * len(relearned))):
        numbers, wanted = (np.array(columns.pop(field, []), np.float32) for columns in (found, expected))
        count, loose = sum(per_row[:stored_rows]), np.repeat(relearned, np.array(per_row, int))
        np.testing.assert_array_equal(numbers[:count].view("u4"), wanted[:count].view("u4"), f"{what}: stored {field}")
        assert_close(numbers[~loose], wanted[~loose], f"{what}: {field}")
        assert_same_coordinates(numbers[loose], wanted[loose], f"{what}: {field}", 0.2 if field == "values" else 0.4)
    assert found == expected, what


def compare_models(found, expected, is_relearned, what):
    found, expected = (model_pb.Model.FromString(model_pb.ModelFile.FromString(file).model)
                       for file in (found, expected))
    for field in ("centre", "gain", "knots", "scores", "loadings", "reconstruction", "weight"):
        if not is_relearned:  # Otherwise it is judged by its vectors.
            assert_close(*(np.hstack([getattr(tag, field) for tag in model.tags]) for model in (found, expected)),
                         f"{what}: {field}")
        for tag in (*found.tags, *expected.tags):
            tag.ClearField(field)
    if not expected.HasField("monitor"):
        found.ClearField("monitor")
    assert found == expected, what


def compare_facts(found, expected, what):
    """A later build may tell more."""
    if isinstance(expected, dict) and expected:
        # Version 1 gave no drift for a stream that was still moving.
        is_moving = expected.get("settled") is False and expected.get("frozen") is False
        for key in expected.keys() - ({"drift"} if is_moving else set()):
            compare_facts(found[key], expected[key], f"{what}: {key}")
    elif isinstance(expected, list):
        assert len(found) == len(expected), what
        for pair in zip(found, expected):
            compare_facts(*pair, what)
    elif isinstance(expected, float):
        assert_close(found, expected, what)
    else:
        assert found == expected, what


class Unpacked:
    def __init__(self, fixture, folder):
        with tarfile.open(fixture) as archive:
            archive.extractall(folder)
        self.folder, self.settings = folder, (folder / "settings.yaml").read_text()
        self.script = json.loads((folder / "script.json").read_text())

    def check(self, daemon, stage):
        answers, recorded = answers_of(daemon, self.script["hellos"]), self.folder / stage
        # From samples of 80 rows, one of these later chooses a new epoch's axes, and one is judged near `max_drift`.
        by_chance = ("resting/", "saved/") if stage == "later" else ()
        answers = {name: found for name, found in answers.items() if not name.startswith(by_chance)}
        wanted = {str(path.relative_to(recorded)) for path in recorded.glob("*/*")}
        assert set(answers) == {name for name in wanted if not name.startswith(by_chance)}
        for name in by_chance:
            status = json.loads((recorded / name / "facts.json").read_text())["status"]
            assert daemon.status(name[:-1])["rows_published"] == status["rows_published"]
            assert daemon.status(name[:-1])["model"]["epoch"] == status["model"]["epoch"]
        for name, found in answers.items():
            (stream, part), expected, what = name.split("/"), (recorded / name).read_bytes(), f"{stage}/{name}"
            stored, counted_pairs = self.script["stored"][stream], stream not in ("mife", "pca")

            def is_relearned(version):
                return counted_pairs and version not in stored["versions"]

            if part == "facts.json":
                facts = json.loads(expected)
                # New rows enter a labelled sample in time order, which they did not in version 1.
                if stage == "later" and re.search(rf"{stream}: .*label:", self.settings):
                    del facts["sample"]
                if counted_pairs:
                    del facts["status"]["model"]["drift"]
                compare_facts(json.loads(found), facts, what)
            elif part == "vectors":
                compare_vectors(found, expected, stored["rows"], is_relearned, what)
            elif found != expected:
                version = int(part.split(".")[0])
                assert (TOLERANCE or counted_pairs) and version not in stored["versions"], f"{what} has changed"
                compare_models(found, expected, is_relearned(version), what)
        assert "damaged" not in daemon.log() and "lost" not in daemon.log()

    def check_going_on(self, daemon):
        Senders(daemon).play(self.script["later"]).close()
        self.check(daemon, "later")

    def check_over_restarts(self, daemon):
        """The first start reads what the maker wrote, and the others what this build has made of it."""
        self.check(daemon, "opened")
        daemon.stop()
        daemon.start()
        self.check(daemon, "opened")
        self.check_going_on(daemon)
        daemon.stop(signal.SIGKILL)
        daemon.start()
        self.check(daemon, "later")

    def start_and_kill(self, after_s):
        """Not as a Daemon, which is there only once it listens."""
        config, log = self.folder / "killed.yaml", self.folder / "killed.log"
        config.write_text(f"listen: {{ingest: {ANY}, publish: {ANY}, http: {ANY}}}\n"
                          f"state_dir: {self.folder}/state\n{self.settings}")
        with log.open("w") as file:
            process = subprocess.Popen([MIFE, "serve", "--config", config], stderr=file)
        try:
            time.sleep(after_s)
        finally:
            process.kill()
        assert process.wait() == -signal.SIGKILL, log.read_text()


@each("state")
def test_the_stored_state_of_every_format_version_opens_whole(serve, tmp_path, fixture):
    """tests/fixtures/make_state.py says what a fixture holds."""
    with tarfile.open(fixture) as archive:
        archive.extractall(tmp_path / "daemon0")
    folder = tmp_path / "daemon0"
    daemon = serve((folder / "settings.yaml").read_text())
    assert "damaged" not in daemon.log() and "lost" not in daemon.log()
    for path in sorted(folder.glob("*.expected.csv")):
        stream, expected = path.name.split(".")[0], vectors_of(path.read_text())
        assert Gateway(daemon, stream, names(5), run=42).welcome.last_sequence == 2
        daemon.send(folder / ("later_long.csv" if stream == "readings" else "later.csv"), stream)
        found = vectors_of(daemon.tail(stream, len(expected)).stdout)
        np.testing.assert_allclose(found[:100], expected[:100], atol=2e-3)
        assert_same_coordinates(found, expected, stream, 0.05)
    assert len(table_of(run("late", "--stream", "readings", "--from", daemon.http).stdout)) == 1


@each("directory")
def test_a_stored_directory_gives_what_its_maker_gave_and_goes_on_as_it_would_have(serve, tmp_path, fixture):
    state = Unpacked(fixture, tmp_path / "daemon0")
    state.check_over_restarts(serve(state.settings))


@each("directory")
def test_kills_during_and_just_after_the_first_start_on_a_stored_directory_lose_nothing(serve, tmp_path, fixture):
    settings, moments = Unpacked(fixture, tmp_path / "daemon0").settings, random.Random(1)
    began = time.monotonic()
    serve(settings)
    start_s = time.monotonic() - began
    for number in range(1, 5):
        state = Unpacked(fixture, tmp_path / f"daemon{number}")
        # The second kill falls into the start that has to mend what the first has left.
        for share in (0.35 * (number - moments.random()), moments.random()):
            state.start_and_kill(share * start_s)
        daemon = serve(settings)
        state.check(daemon, "opened")
        state.check_going_on(daemon)


@pytest.fixture
def cluster(tmp_path, fixture):
    """What is unpacked, and its daemon, which has only just started."""
    state = Unpacked(fixture, tmp_path / "node")
    with contextlib.ExitStack() as stack:
        nats = LoneNats(state.folder)
        stack.callback(nats.stop)
        daemon = Daemon(state.folder, state.settings + nats.settings("heir"))
        stack.callback(daemon.stop)
        yield state, daemon


@pytest.mark.cluster
@each("cluster")
def test_a_stored_cluster_gives_what_its_maker_gave_and_goes_on_as_it_would_have(cluster):
    state, daemon = cluster
    state.check_over_restarts(daemon)


@pytest.mark.cluster
@each("cluster")
def test_kills_while_the_streams_of_a_stored_cluster_are_first_taken_up_lose_nothing(cluster):
    (state, daemon), moments = cluster, random.Random(1)

    def has_all_leases():
        roster = json.loads(daemon.get("/api/v1/streams"))["cluster"]
        return [node["self"] for node in roster["nodes"]] == [True]

    # The first kill comes as the work begins, and the others once so many streams are served.
    for served in (0, moments.randint(1, 6), len(state.script["stored"])):
        eventually(has_all_leases)
        eventually(lambda: len(json.loads(daemon.get("/api/v1/streams"))["streams"]) >= served)
        time.sleep(moments.uniform(0, 0.03))
        daemon.stop(signal.SIGKILL)
        daemon.start()
    state.check(daemon, "opened")
    state.check_going_on(daemon)
