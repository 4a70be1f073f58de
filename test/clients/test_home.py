"""The makefile and programs of a CmdStan folder, called as CmdStanR and people call them."""

import json
from pathlib import Path

import pytest

from common.commands import COIN, FLIPS, refusal, succeed, write


@pytest.fixture
def coin(folder: Path) -> Path:
    return write(folder / "coin.stan", COIN)


def test_only_an_earlier_home_is_written_over(stanfuse: Path, folder: Path) -> None:
    theirs = write(folder / "cmdstan/makefile", "CMDSTAN_VERSION := 2.39.0\n")
    assert "stanfuse did not write it" in refusal(stanfuse, "cmdstan-home", theirs.parent)
    assert theirs.read_text() == "CMDSTAN_VERSION := 2.39.0\n"

    ours = folder / "ours"
    succeed(stanfuse, "cmdstan-home", ours)
    write(ours / "make/local", "LEVEL = 1\nSTANCFLAGS += --O$(LEVEL)\n")
    (ours / "bin/stanfuse").unlink()
    assert "stanfuse has moved" in refusal("make", "build", cwd=ours)
    succeed(stanfuse, "cmdstan-home", ours)
    assert succeed("make", "-s", "print-STANCFLAGS", cwd=ours) == "STANCFLAGS = --O1\n"
    assert "LEVEL is not supported" in refusal("make", write(folder / "m.stan", COIN).with_suffix(""), cwd=ours)


def test_a_build_as_cmdstanr_asks_for_it(home: Path, folder: Path) -> None:
    assert succeed("make", "-s", "print-STANCFLAGS", cwd=home) == "STANCFLAGS = \n"
    write(folder.parent / "my parts/coin.stan", COIN)
    goal = write(folder / "model-1f.stan", "#include coin.stan\n").with_suffix("")
    flags = f"STANCFLAGS += --include-paths=/none,'{folder.parent}/my parts' --name='flips_model' --use-opencl"
    said = succeed("make", goal, "STAN_OPENCL=TRUE", "OPENCL_DEVICE_ID=7", "STAN_CPP_OPTIMS=TRUE", flags, cwd=home)
    assert "Warning: the make variable STAN_CPP_OPTIMS has no effect" in said

    write(folder / "d.json", json.dumps(FLIPS))
    succeed(goal, "optimize", "data", "file=d.json", cwd=folder, STANFUSE_DEVICE="host")
    assert "# model = flips_model\n" in (folder / "output.csv").read_text()
    assert "no OpenCL device 0:7" in refusal(
        goal, "optimize", "data", "file=d.json", cwd=folder, STANFUSE_DEVICE="opencl"
    )


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("USER_HEADER=a.hpp", "the user header 'a.hpp' is not a file"),
        ("BRIDGESTAN_AD_HESSIAN=true", "BRIDGESTAN_AD_HESSIAN is not supported"),
        ("CXX=clang++", "CXX is not supported"),
        ("OPENCL_DEVICE_ID=first", "OPENCL_DEVICE_ID is 'first'"),
        ("STANCFLAGS=--debug-mir", "--debug-mir is not supported"),
        ("STANCFLAGS=--info", "'--info' is not supported"),
        ("STANCFLAGS+=--x$(error\\ expanded)`false`", "--x$(error expanded)`false` is not supported"),
    ],
)
def test_what_is_not_supported_is_refused_by_name(home: Path, coin: Path, setting: str, message: str) -> None:
    assert message in refusal("make", setting, coin.with_suffix(""), cwd=home)
    assert not coin.with_suffix("").exists()


def test_the_example_builds_under_a_make_of_the_users_own(home: Path, folder: Path) -> None:
    write(folder / "makefile", 'all: ; @cd "$$CMDSTAN" && make examples/bernoulli/bernoulli\n')
    assert "COHORT has no effect" in succeed("make", "COHORT=2", cwd=folder)
    example = home / "examples/bernoulli/bernoulli"
    succeed(example, "optimize", "data", f"file={example}.data.json", cwd=folder)
    mode = [line for line in (folder / "output.csv").read_text().splitlines() if not line.startswith("#")][-1]
    assert float(mode.split(",")[-1]) == pytest.approx(0.2, abs=1e-3)
    assert "'mine.hpp' is not a file" in refusal("make", cwd=folder, USER_HEADER="mine.hpp")


def test_other_goals(home: Path, folder: Path) -> None:
    assert (home / succeed("make", "-s", "print-TBB_TARGETS", cwd=home).split()[-1]).is_file()
    assert "there is no Stan program" in refusal("make", folder / "absent", cwd=home)
    assert "a path with '=' in it" in refusal("make", folder.parent / "n=1/model", cwd=home)
    assert "NAME_model.so" in succeed("make", cwd=home)
    succeed("make", "-j2", "clean-all", "build", "bin/stansummary", cwd=home)
    assert (home / "bin/stansummary").exists()


def test_stanc(home: Path, coin: Path) -> None:
    stanc = home / "bin/stanc"
    assert succeed(stanc, "--version").startswith("stanc3 v2.39.0")
    assert succeed(stanc, coin, "--name", "a_model") == ""
    assert '"a_model"' in coin.with_suffix(".hpp").read_text()
    declared = write(coin.with_name("f.stan"), "functions { real f(real x); real g(real x) { return x; } }")
    assert "never defined" in refusal(stanc, declared)
    succeed(stanc, declared, "--allow-undefined", "--standalone-functions")
    exposed = declared.with_suffix(".hpp").read_text()
    assert "double g(const double& x)" in exposed and "double f(" not in exposed
    assert "would replace the Stan program" in refusal(stanc, f"--o={coin}", coin)
    assert "shown.stan" in refusal(stanc, write(coin, "model { x; }"), "--filename-in-msg=shown.stan")


def test_stansummary_and_diagnose(home: Path, folder: Path) -> None:
    rows = "".join(f"0,{int(i == 3)},{i},{-i}\n" for i in range(1, 10))
    draws = write(folder / "draws.csv", f"lp__,divergent__,a.1,b\n{rows}# 2 seconds (Sampling)\n# 3 seconds (Total)\n")
    table = folder / "table.csv"
    assert "a[1]" in succeed(home / "bin/stansummary", draws, "-i", "a", "-p", "25,97.5", "-s", "3", "-c", table)
    heading, row = (line.split(",") for line in table.read_text().splitlines())
    figures = dict(zip(heading, row, strict=True))
    assert [
        figures[name] for name in ("name", "Mean", "StdDev", "MAD", "25%", "97.5%")
    ] == "a[1] 5 2.74 2.97 3 8.8".split()
    assert float(figures["ESS_bulk/s"]) == pytest.approx(float(figures["ESS_bulk"]) / 2, rel=0.01)
    assert "exists already" in refusal(home / "bin/stansummary", draws, "-c", draws)
    assert "--autocorr=1 is not supported" in refusal(home / "bin/stansummary", draws, "--autocorr=1")
    assert "--percentiles has '200'" in refusal(home / "bin/stansummary", draws, "--percentiles=5,200")
    advice = succeed(home / "bin/diagnose", draws)
    assert "1 of 9 draws" in advice and "no problems" not in advice
