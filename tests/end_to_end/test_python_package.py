"""The Python package as users get it: installed outside the checkout, and running its example."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sklearn
from google.protobuf.descriptor_pb2 import FileDescriptorSet

import mife
import wire
from harness import PATIENCE_S, ROOT, eventually, plant

pytestmark = pytest.mark.optimised

PACKAGE = ROOT / "proto/python"
# Nothing of the checkout's package is on the path. scikit-learn is the example's own need.
OUTSIDE = {name: value for name, value in os.environ.items() if not name.startswith(("PIP_", "GIT_"))} | {
    "PYTHONPATH": str(Path(sklearn.__file__).parents[1]), "PIP_CONFIG_FILE": os.devnull,
    "GIT_CONFIG_GLOBAL": os.devnull}
OFFLINE = ("--no-index", "--no-build-isolation", "--no-cache-dir", "--disable-pip-version-check")


def call(*command, folder):
    done = subprocess.run(command, cwd=folder, env=OUTSIDE, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_schema_in_the_package_is_that_of_the_proto_files(tmp_path):
    call("protoc", "-o", tmp_path / "fresh", "mife/v1/stream.proto", "mife/v1/model.proto", folder=ROOT / "proto")
    fresh, packaged = (FileDescriptorSet.FromString(path.read_bytes())
                       for path in (tmp_path / "fresh", PACKAGE / "mife/schema.binpb"))
    assert packaged == fresh, "regenerate it, as the top of proto/python/mife/_schema.py says"


def from_wheel(python, repository):
    call(python, "-m", "pip", "wheel", *OFFLINE, "--no-deps", "./proto/python", folder=repository)
    wheel, = repository.glob("mife-*-py3-none-any.whl")
    assert "mife/py.typed" in zipfile.ZipFile(wheel).namelist()
    return wheel


def from_git(_python, repository):
    for command in (["init"], ["add", "."], ["-c", "user.name=a", "-c", "user.email=a@example.com", "commit", "-ma"]):
        call("git", *command, folder=repository)
    return f"git+{repository.as_uri()}#subdirectory=proto/python"


@pytest.fixture(params=[from_wheel, from_git])
def installed(request, tmp_path):
    """The Python of a new environment that holds the package."""
    repository, python = tmp_path / "repository", tmp_path / "environment/bin/python"
    shutil.copytree(PACKAGE, repository / "proto/python", ignore=shutil.ignore_patterns("build", "*.egg-info"))
    call(sys.executable, "-m", "venv", "--system-site-packages", "--without-pip", "environment", folder=tmp_path)
    call(python, "-m", "pip", "install", *OFFLINE, request.param(python, repository), folder=tmp_path)
    shutil.rmtree(repository)
    return python


def test_the_example_runs_from_an_installed_package_through_a_restart(installed, serve, tmp_path):
    script = "import sys, mife; print(mife.__file__, *{'pandas', 'sklearn'} & sys.modules.keys())"
    place, *needless = call(installed, "-c", script, folder=tmp_path).split()
    assert Path(place).is_relative_to(tmp_path / "environment") and not needless

    daemon = serve("defaults: {components: 4, window: 100, settle: 300}")
    faulty = np.random.default_rng(1).random(1200) < 0.4
    rows = pd.DataFrame(plant(1200, 8) + 6 * np.outer(faulty, [1, -1] * 4), columns=wire.names(8),
                        index=pd.date_range("2024-01-01", periods=1200, freq="s", name="time"))
    labels = pd.Series(np.where(faulty, "fault", "normal"), rows.index, name="label")
    labels[:1000].to_csv(tmp_path / "labels.csv")
    example = shutil.copy(PACKAGE / "examples/classify_live.py", tmp_path)
    printed, notes = tmp_path / "printed", tmp_path / "notes"

    def wait_for_verdicts(count):
        eventually(lambda: printed.read_text().count("\n") >= count or process.poll() is not None)
        assert process.poll() is None, notes.read_text()

    with mife.Gateway(daemon.ingest, "s", rows.columns, patience=mife.Patience(later=PATIENCE_S)) as gateway:
        gateway.send(rows[:1000])
        wire.Consumer(daemon, "s", from_row=0).read_to(1000).close()
        with printed.open("w") as output, notes.open("w") as errors:
            process = subprocess.Popen([installed, example, daemon.publish, "s", "labels.csv"], cwd=tmp_path,
                                       env=OUTSIDE, stdout=output, stderr=errors)
        try:
            eventually(lambda: "trained on" in notes.read_text() or process.poll() is not None)
            gateway.send(rows[1000:1100])
            wait_for_verdicts(100)
            daemon.restart()
            gateway.send(rows[1100:])
            gateway.wait()
            wait_for_verdicts(200)
        finally:
            process.kill()
            process.wait()
    verdicts = pd.read_csv(printed, names=["time", "label"], parse_dates=["time"])
    assert verdicts["time"].tolist() == rows.index[1000:].tz_localize("UTC").tolist()
    assert (verdicts["label"].to_numpy() == labels[1000:].to_numpy()).mean() >= 0.95
