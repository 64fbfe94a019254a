import contextlib

import pytest
import sklearn  # noqa: F401  Loads the OpenMP library that is limited below.
import threadpoolctl

from harness import Daemon
from mqtt_peers import Broker, EdgeNode

# scikit-learn's k-NN calls BLAS from several threads, and with Debian's serial OpenBLAS some answers are then wrong.
threadpoolctl.threadpool_limits(1, user_api="openmp")


@pytest.fixture
def serve(tmp_path):
    """Starts daemons. Each must end with status 0, which a sanitizer's finding would spoil."""
    daemons = []

    def start(settings="", **more):
        daemons.append(Daemon(tmp_path / f"daemon{len(daemons)}", settings, **more))
        return daemons[-1]

    yield start
    for daemon in daemons:
        daemon.stop()


@pytest.fixture
def running():
    """Stops the peers that it is given, at the end."""
    with contextlib.ExitStack() as stack:
        yield lambda peer: stack.callback(peer.stop) and peer


@pytest.fixture
def broker(tmp_path):
    running = Broker(tmp_path)
    yield running
    running.stop()


@pytest.fixture
def edge_node(broker):
    node = EdgeNode(broker)
    yield node
    node.die()
