import os
import re
import shutil
import subprocess

import pytest

from harness import BUILD, ROOT, run

pytestmark = pytest.mark.optimised


def call(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=900, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    folder = tmp_path_factory.mktemp("package")
    call("cpack", "-B", folder, cwd=BUILD)
    deb, = folder.glob("mife_*.deb")
    call("dpkg-deb", "--raw-extract", deb, folder / "root")
    return folder / "root"


def test_the_package_holds_a_working_program_its_settings_its_schema_and_its_dependencies(package):
    assert ": ok" in call(package / "usr/bin/mife", "serve", "--config", package / "etc/mife/mife.yaml", "--check")
    assert (package / "usr/share/mife/proto/mife/v1/stream.proto").exists()
    assert not (package / "usr/include").exists()
    depends = re.search("Depends: (.*)", (package / "DEBIAN/control").read_text())[1]
    assert all(name in depends for name in ("libprotobuf", "libssl", "libsystemd", "libmosquitto"))


def test_the_manual_page_names_every_command(package):
    page = call("man", "--warnings", "-l", package / "usr/share/man/man1/mife.1.gz")
    commands = re.findall(r"^  (\w+) ", run("--help").stdout.split("Subcommands:")[1], re.M)
    assert "warning" not in page and len(commands) > 10
    assert [command for command in commands if not re.search(rf"^ +{command}\b", page, re.M)] == []


def test_systemd_accepts_the_unit_and_finds_it_hardened(package, tmp_path):
    unit = tmp_path / "mife.service"
    unit.write_text((package / "usr/lib/systemd/system/mife.service").read_text().replace("=/usr/", f"={package}/usr/"))
    environment = {**os.environ, "MANPATH": package / "usr/share/man"}
    assert "mife" not in call("systemd-analyze", "verify", unit, env=environment)
    exposure = re.search(r"mife.service: ([\d.]+)", call("systemd-analyze", "security", "--offline=true", unit))
    print("exposure", exposure[1])
    assert float(exposure[1]) <= 2.0


@pytest.mark.parametrize("way", ["installed", "fetched"])
def test_another_cmake_project_uses_the_core(tmp_path, way):
    if way == "installed":
        call("cmake", "--install", BUILD, "--prefix", tmp_path / "prefix")
        setting = f"-DCMAKE_PREFIX_PATH={tmp_path}/prefix"
    else:
        shutil.copytree(ROOT, tmp_path / "mife", ignore=shutil.ignore_patterns("build", ".git"))
        for step in (("init", "-b", "main"), ("add", "."), ("commit", "-m", "A copy")):
            call("git", "-c", "user.name=test", "-c", "user.email=test@localhost", *step, cwd=tmp_path / "mife")
        setting = f"-DMIFE_URL=file://{tmp_path}/mife"
    shutil.copytree(ROOT / "tests/library_user", tmp_path / "user")
    call("cmake", "-S", tmp_path / "user", "-B", tmp_path / "build", "-G", "Ninja", setting)
    call("cmake", "--build", tmp_path / "build", "-j", len(os.sched_getaffinity(0)))
    assert call(tmp_path / "build/user") == "1000 vectors of 2, and 488 scores\n"
