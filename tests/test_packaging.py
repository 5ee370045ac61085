"""The product as it is installed, away from the checkout."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
SHIPPED = ("rulegen", "grammars", "templates")
RESTAURANT = ROOT / "examples/restaurant"


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    folder = tmp_path_factory.mktemp("source")
    for name in SHIPPED:
        ignore = shutil.ignore_patterns("__pycache__")
        shutil.copytree(ROOT / name, folder / name, symlinks=True, ignore=ignore)
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, folder)
    run("git", "init", "-q", cwd=folder)
    run("git", "add", ".", cwd=folder)
    identity = ("-c", "user.name=test", "-c", "user.email=test@example.com")
    run("git", *identity, "-c", "commit.gpgsign=false", "commit", "-qm", "All", cwd=folder)
    return folder


@pytest.fixture(scope="module")
def wheel(source, tmp_path_factory):
    """Built from the sdist, so that this tests both."""
    folder = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "build", "--outdir", folder, source)
    return next(folder.glob("*.whl"))


def test_the_wheel_holds_every_source_file(source, wheel):
    names = run("git", "ls-files", *SHIPPED, cwd=source).splitlines()
    expected = {
        name if name.startswith("rulegen/") else f"rulegen/{name}"
        for name in names
        if not (source / name).is_symlink()
    }
    assert {n for n in zipfile.ZipFile(wheel).namelist() if n.startswith("rulegen/")} == expected


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_install_builds_the_restaurant(source, wheel, origin, tmp_path):
    site, requirement = tmp_path / "site", wheel if origin == "wheel" else f"git+{source.as_uri()}"
    run(sys.executable, "-m", "pip", "install", "--no-deps", "--target", site, requirement)
    options = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site)}}
    assert str(site) in run(sys.executable, "-c", "import rulegen; print(rulegen)", **options)
    run(site / "bin/rulegen", "build", RESTAURANT / "restaurant.yaml", "--out", "out", **options)
    for name in ("restaurant.rules", "restaurant.py", "restaurant.sql"):
        assert (tmp_path / "out" / name).read_text() == (RESTAURANT / name).read_text()


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["--help"], "numpy polars numba rich lark jinja2 yaml"),
        (["compile", "restaurant.rules", "--to", "python"], "numpy polars numba rich yaml"),
        (["compile", "restaurant.yaml", "--check"], "numpy polars numba rich"),
        (["check", "restaurant.rules"], "numpy polars numba rich yaml jinja2"),
        (["fmt", "--check", "restaurant.rules"], "numpy polars numba rich yaml jinja2"),
        (["diff", "restaurant.rules", "restaurant.rules"], "numpy polars numba rich"),
        (["build", "restaurant.yaml"], "polars numba rich"),
    ],
)
def test_a_command_imports_only_what_it_needs(arguments, unwanted, tmp_path):
    shutil.copytree(RESTAURANT, tmp_path, dirs_exist_ok=True)
    command = [sys.executable, "-X", "importtime", "-m", "rulegen", *arguments]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "click" in imported
    assert imported.isdisjoint(unwanted.split())
