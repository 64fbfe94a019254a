import subprocess

import pytest

from harness import ROOT

pytestmark = pytest.mark.optimised


@pytest.mark.parametrize("file, included, is_allowed", [
    ("daemon/web/a.cpp", "daemon/stream/logs/b.h", True),
    ("daemon/store/a.h", "daemon/stream/b.h", False),
    ("daemon/inputs/mqtt/a.cpp", "daemon/inputs/influx/b.h", False),
    ("core/methods/a.h", "core/projection/b.h", False),
    ("daemon/cli/a.cpp", "daemon/migration/b.h", False),
    ("daemon/elsewhere/a.cpp", "daemon/base/b.h", False)])
def test_the_build_lets_a_file_include_only_those_below_it(tmp_path, file, included, is_allowed):
    (tmp_path / file).parent.mkdir(parents=True)
    (tmp_path / file).write_text(f'#include "{included}"\n')
    done = subprocess.run(["cmake", f"-Droot={tmp_path}", "-P", ROOT / "cmake/layers.cmake"], capture_output=True)
    assert (done.returncode == 0) == is_allowed, done.stderr
