"""In any state of the cache, `build --cpp` gives the right model. test/cli covers its bound and flipped bytes."""

import os
import shutil
import stat
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from common.commands import COIN, succeed, write

# Root may write anywhere, unless it gives that up.
AS_PLAIN_USER = ("setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override") if os.geteuid() == 0 else ()


class Builds:
    """Builds one program, in a cache of the test's own that holds it from the start."""

    def __init__(self, stanfuse: Path, folder: Path) -> None:
        self.stanfuse, self.folder, self.cache = stanfuse, folder, folder / "cache"
        write(folder / "coin.stan", COIN)
        succeed(stanfuse, "build", "--cpp", "coin.stan", "-o", "sound", cwd=folder)
        shutil.copytree(Path(os.environ["STANFUSE_CACHE_DIR"]) / "models", self.cache / "models")
        sound = (folder / "sound").read_bytes()
        (self.entry,) = (file for file in (self.cache / "models").iterdir() if file.read_bytes().endswith(sound))
        (folder / "tmp").mkdir()

    def compiles(self, output: str = "model", tmp: str = "tmp") -> bool:
        """Checks the model, and says whether it had to be compiled."""
        words = (*AS_PLAIN_USER, self.stanfuse, "build", "--cpp", "coin.stan", "-o", output)
        said = succeed(*words, cwd=self.folder, STANFUSE_CACHE_DIR=str(self.cache), TMPDIR=str(self.folder / tmp))
        assert (self.folder / output).read_bytes() == (self.folder / "sound").read_bytes()
        return "Compiling" in said


@pytest.fixture
def builds(stanfuse: Path, folder: Path) -> Builds:
    return Builds(stanfuse, folder)


def test_rivals_mend_an_entry_that_was_cut_short(builds: Builds) -> None:
    os.truncate(builds.entry, builds.entry.stat().st_size - 1)
    with ThreadPoolExecutor(2) as pool:
        assert any(pool.map(builds.compiles, ["model", "model"]))
    assert not builds.compiles()
    assert not list(builds.folder.rglob("*.part"))


def test_a_read_only_cache_gives_way_to_a_private_temporary_one(builds: Builds) -> None:
    for part in (builds.cache / "models", builds.cache):
        part.chmod(0o500)
    assert builds.compiles()
    assert not builds.compiles()
    assert stat.S_IMODE((builds.folder / f"tmp/stanfuse-{os.geteuid()}").stat().st_mode) == 0o700


def test_what_others_could_have_written_is_not_used(builds: Builds) -> None:
    (builds.cache / "models").chmod(0o777)
    assert builds.compiles()


def test_a_readable_cache_is_made_private(builds: Builds) -> None:
    (builds.cache / "models").chmod(0o755)
    assert not builds.compiles()
    assert stat.S_IMODE((builds.cache / "models").stat().st_mode) == 0o700


def test_a_sound_cache_needs_no_temporary_folder(builds: Builds) -> None:
    assert not builds.compiles(tmp="absent")


def test_only_our_own_files_are_evicted(builds: Builds) -> None:
    ours = [
        write(builds.cache / name, "") for name in ("models/1234567890123.77.part", "scratch/stanfuse-abcdef/model")
    ]
    theirs = [write(builds.cache / name, "") for name in ("models/weights.bin", "scratch/notes/today.txt")]
    for file in ours + theirs:
        os.truncate(file, 1 << 30)
        for path in (file, file.parent):
            os.utime(path, (0, 0))
        file.parent.parent.chmod(0o700)
    builds.entry.unlink()
    assert builds.compiles()
    assert [file.exists() for file in ours + theirs] == [False, False, True, True]
