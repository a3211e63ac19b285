"""The wheel holds all that gnembed needs, and works away from the source folder."""

import os
import shutil
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import pytest

from tests.tools import require

ROOT = Path(__file__).parents[1]
PLACES_IN_WHEEL = {
    "gnembed": "gnembed",
    "c_runtime": "gnembed/c_runtime",
    "hil": "gnembed/hil",
    "templates": "gnembed/templates",
}


def python(*arguments, **options):
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A copy, so that no stale build folder can supply a file."""
    folder = tmp_path_factory.mktemp("source")
    for name in PLACES_IN_WHEEL:
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__", ".*"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, folder)
    return folder


@pytest.fixture(scope="module")
def wheel(source, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    python("-m", "pip", "wheel", "--no-deps", "--wheel-dir", folder, source)
    (built,) = folder.glob("*.whl")
    return built


def test_every_package_and_data_file_is_in_the_wheel(source, wheel):
    wanted = {
        f"{place}/{file.relative_to(source / name).as_posix()}"
        for name, place in PLACES_IN_WHEEL.items()
        for file in (source / name).rglob("*")
        if file.is_file()
    }
    with zipfile.ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if ".dist-info/" not in name} == wanted


def test_the_demo_runs_from_the_wheel(wheel, tmp_path):
    require("host")
    installed, elsewhere = tmp_path / "installed", tmp_path / "another folder"
    elsewhere.mkdir()
    python("-m", "pip", "install", "--no-deps", "--no-index", "--target", installed, wheel)
    # -S leaves out the editable install's hook, which would find the source folder.
    path = os.pathsep.join([str(installed), sysconfig.get_path("purelib"), sysconfig.get_path("platlib")])
    command, options = (
        ("-S", installed / "bin/gnembed"),
        {"cwd": elsewhere, "env": os.environ | {"PYTHONPATH": path}},
    )
    python(*command, "demo", **options)
    (model,) = elsewhere.rglob("thermistor.json")
    assert model.with_suffix(".c").is_file()
    python(*command, "verify", model, **options)
