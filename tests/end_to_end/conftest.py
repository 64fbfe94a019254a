import pytest

from harness import Daemon


@pytest.fixture
def serve(tmp_path):
    """Starts daemons. Each must end with status 0, which a sanitizer's finding would spoil."""
    daemons = []

    def start(settings=""):
        daemons.append(Daemon(tmp_path / f"daemon{len(daemons)}", settings))
        return daemons[-1]

    yield start
    for daemon in daemons:
        daemon.stop()
