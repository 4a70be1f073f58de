"""A built model is one file that needs no compiler, no sources and no installation."""

import json
import shutil
from pathlib import Path

import pytest

from common.commands import COIN, FLIPS, refusal, succeed, write

BARE = {"PATH": "", "STANFUSE_BACKEND": "runner"}


@pytest.fixture
def command(stanfuse: Path, folder: Path) -> Path:
    """An installation with neither headers nor the static library."""
    shutil.copytree(stanfuse.parents[1] / "lib/stanfuse", folder / "prefix/lib/stanfuse")
    (folder / "prefix/bin").mkdir()
    write(folder / "coin.stan", COIN)
    write(folder / "data.json", json.dumps(FLIPS))
    return Path(shutil.copy(stanfuse, folder / "prefix/bin"))


def test_the_commands_need_no_tools(command: Path, folder: Path) -> None:
    for words, shown in (("sample", "theta"), ("optimize", "0.25"), ("profile", "(model)"), ("explain", "bernoulli")):
        # The last digit of the mode depends on the random start.
        seed = ("--seed", "2") if words == "optimize" else ()
        assert shown in succeed(command, words, "coin.stan", "-d", "data.json", *seed, cwd=folder, **BARE)
    assert "not fully installed" in refusal(command, "build", "--cpp", "coin.stan", cwd=folder, **BARE)


def test_a_wrong_choice_of_back_end_is_named(stanfuse: Path, folder: Path) -> None:
    program = write(folder / "coin.stan", COIN + "generated quantities { real unseen = 1; }")
    assert "must be runner or cpp" in refusal(stanfuse, "build", program, STANFUSE_BACKEND="jit")
    assert "needs the compiler" in refusal(stanfuse, "build", "--cpp", program, cwd=folder, **BARE)


def test_an_executable_carries_its_includes(command: Path, folder: Path) -> None:
    write(folder / "source/main.stan", "parameters { real x; }\nmodel {\n#include term.stan\n}")
    write(folder / "source/parts/term.stan", 'target += -x^2;\nif (x > 5) reject("far");')
    succeed(command, "build", "source/main.stan", "-I", "source/parts", "-o", "model", cwd=folder, **BARE)
    for part in ("source", "prefix"):
        shutil.rmtree(folder / part)
    words = ((folder / "model").rename(folder / "moved"), "log_prob", "unconstrained_params=point.json")

    write(folder / "point.json", '{"params_r": [3]}')
    succeed(*words, cwd=folder, **BARE)
    assert (folder / "output.csv").read_text().endswith("-9,-6\n")
    write(folder / "point.json", '{"params_r": [6]}')
    assert "far (in 'source/parts/term.stan', line 2)" in refusal(*words, cwd=folder, **BARE)


def test_a_damaged_program_is_refused(command: Path, folder: Path) -> None:
    succeed(command, "build", "coin.stan", cwd=folder, **BARE)
    model = folder / "coin"
    sound = model.read_bytes()
    for content, cause in (
        (sound.replace(b"bernoulli(theta)", b"bernoulli(0.500)"), "it is damaged"),
        (sound[:-100], "it is missing"),
        (sound.replace(b"stanfuse-program 1 ", b"stanfuse-program 2 "), "format 2, but this build reads format 1"),
    ):
        model.write_bytes(content)
        assert cause in refusal(model, "sample", "data", "file=data.json", cwd=folder, **BARE)


def test_a_library_keeps_the_program_that_it_was_loaded_with(
    command: Path, folder: Path, python: tuple[str, ...]
) -> None:
    for name, slope in (("first", 2), ("second", 3)):
        write(folder / f"{name}.stan", f"parameters {{ real x; }} model {{ target += {slope} * x; }}")
        succeed(command, "build", "--shared", f"{name}.stan", cwd=folder, **BARE)
    script = """
import ctypes, os
libraries = [ctypes.CDLL(f"./{name}_model.so") for name in ("first", "second")]
os.replace("second_model.so", "first_model.so")
for library in libraries:
    library.bs_model_construct.restype = ctypes.c_void_p
    model, density = ctypes.c_void_p(library.bs_model_construct(None, 1, None)), ctypes.c_double()
    library.bs_log_density(model, False, False, ctypes.byref(ctypes.c_double(1)), ctypes.byref(density), None)
    print(density.value)
"""
    assert succeed(*python, "-c", script, cwd=folder).split() == ["2.0", "3.0"]
