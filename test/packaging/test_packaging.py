"""Each way to get stanfuse gives one that fits a model, with the sources gone and the installation moved."""

import json
import re
import shlex
import shutil
from pathlib import Path

import pytest

from common.commands import AWKWARD_NAME, COIN, FLIPS, succeed, write

REPOSITORY = Path(__file__).resolve().parents[2]


def assert_fits(prefix: Path, work: Path) -> None:
    write(work / "coin.stan", COIN)
    write(work / "d.json", json.dumps(FLIPS))
    command, cache = prefix / "bin/stanfuse", str(work / "cache")
    said = succeed(command, "sample", "coin.stan", "-d", "d.json", "--seed", "1", cwd=work, STANFUSE_CACHE_DIR=cache)
    assert re.search(r"theta +0\.(29|30)", said)
    assert "Compiling" in succeed(command, "build", "--cpp", "coin.stan", cwd=work, STANFUSE_CACHE_DIR=cache)
    succeed(command, "cmdstan-home", work / "home")
    succeed("make", work / "coin_model.so", cwd=work / "home", STANFUSE_CACHE_DIR=cache)


@pytest.fixture(scope="module")
def made(stanfuse: Path, tmp_path_factory: pytest.TempPathFactory) -> Path:
    """A folder with what `make dist` gives in a clone, and in `moved` what `make install` gives. The clone is gone."""
    folder = tmp_path_factory.mktemp("made")
    succeed("git", "clone", REPOSITORY.as_uri(), folder / "clone")
    succeed("make", "install", "dist", f"PREFIX={folder / AWKWARD_NAME}", cwd=folder / "clone")
    for product in (folder / "clone/build/dist").iterdir():
        shutil.move(product, folder)
    shutil.rmtree(folder / "clone")
    (folder / AWKWARD_NAME).rename(folder / "moved")
    return folder


def test_from_a_clone(made: Path, folder: Path) -> None:
    shutil.copytree(made / "moved", folder / "prefix")
    assert_fits(folder / "prefix", folder)


def test_from_the_package(made: Path, tmp_path: Path) -> None:
    (package,) = made.glob("*.deb")
    assert "Inst stanfuse" in succeed("apt-get", "install", "--simulate", "--reinstall", package)
    succeed("dpkg-deb", "--extract", package, tmp_path / "root")
    assert_fits(tmp_path / "root/usr", tmp_path)


def test_from_the_archive_and_away_again(made: Path, tmp_path: Path) -> None:
    (archive,) = made.glob("*.tar.gz")
    succeed("tar", "--extract", "--file", archive, "--one-top-level=source", "--strip-components=1", cwd=tmp_path)
    succeed("make", "install", f"DESTDIR={tmp_path}/stage", "PREFIX=/opt", cwd=tmp_path / "source")
    shutil.rmtree(tmp_path / "source")
    assert_fits(tmp_path / "stage/opt", tmp_path)
    other = write(tmp_path / "stage/opt/lib/libother.a", "")
    succeed("make", "uninstall", f"PREFIX={tmp_path}/stage/opt", cwd=REPOSITORY)
    assert [path for path in (tmp_path / "stage").rglob("*") if path.is_file()] == [other]


def test_outside_projects_build_against_it(made: Path, tmp_path: Path) -> None:
    prefix = made / "moved"
    source = prefix / "share/doc/stanfuse/examples/tutorial.cpp"
    succeed(
        "cmake", Path(__file__).parent / "outside", f"-DCMAKE_PREFIX_PATH={prefix}", f"-DSOURCE={source}", cwd=tmp_path
    )
    assert "stanfuse 0." in succeed("cmake", "--build", tmp_path)
    assert "24.25 216.062" in succeed(tmp_path / "tutorial")

    flags = succeed("pkg-config", "--cflags", "--libs", "stanfuse", PKG_CONFIG_PATH=str(prefix / "lib/pkgconfig"))
    succeed("c++", source, "-o", tmp_path / "plain", *shlex.split(flags))
    assert "24.25 216.062" in succeed(tmp_path / "plain")
