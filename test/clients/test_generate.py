"""`stanfuse generate`, read back by pandas."""

import io
import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas
import pytest

from common.commands import refusal, succeed, write

PROGRAM = """
data { int N; vector[N] x; }
transformed data { real shift = normal_rng(0, 1); }
parameters { real a; }
transformed parameters { real shifted = a + shift; }
model { a ~ normal(0, 1); }
generated quantities {
  vector[N] mean_of = shifted * x;
  array[N] real drawn = normal_rng(mean_of, 1);
  real spread = normal_rng(0, x[1]);
}
"""


@pytest.fixture
def run(stanfuse: Path, folder: Path) -> Path:
    data = write(folder / "data.json", '{"N": 2, "x": [1, 2]}')
    options = ("--seed", "1", "--chains", "2", "--draws", "200", "--save-warmup", "--warmup", "100")
    succeed(stanfuse, "sample", write(folder / "line.stan", PROGRAM), "-d", data, *options, cwd=folder)
    return folder / "line-draws/run-1"


def generated(*words: str | Path) -> list[Any]:
    return [pandas.read_csv(file, comment="#") for file in json.loads(succeed(*words, "--json"))["files"]]


def test_new_data_meets_the_draws_after_the_warm_up(stanfuse: Path, run: Path) -> None:
    x = np.linspace(1, 3, 50)
    words = (stanfuse, "generate", run, "--data", write(run / "new.json", json.dumps({"N": 50, "x": x.tolist()})))
    chains = generated(*words)
    noises = []
    for number, chain in enumerate(chains, 1):
        shifted = pandas.read_csv(run / f"chain_{number}.csv", comment="#")["shifted"][100:]
        np.testing.assert_allclose(chain.filter(like="mean_of"), np.outer(shifted, x), atol=1e-6)
        noises.append(chain.filter(like="drawn").to_numpy() - np.outer(shifted, x))
    assert (np.mean(noises), np.std(noises), np.mean(noises[0] * noises[1])) == pytest.approx((0, 1, 0), abs=0.04)
    assert np.std(np.mean(noises, axis=1)) == pytest.approx(200**-0.5, rel=0.3)

    for choice, kept in ((("--keep", "spread"), "spread"), (("--drop", "drawn,spread"), "mean_of")):
        assert generated(*words, *choice)[1].equals(chains[1].filter(like=kept))
    assert not generated(*words, "--seed", "2")[0].equals(chains[0])


def test_a_summary_alone_is_that_of_the_draws(stanfuse: Path, run: Path) -> None:
    words = (stanfuse, "generate", run, "-d", write(run / "new.json", json.dumps({"N": 400, "x": [2] * 400})))
    succeed(*words, "--sig-figs", "18")
    assert "... and 761 more" in succeed(*words, "--summary", "--memory", "1")
    (only,) = (run / "generated/run-2").iterdir()
    of_draws = io.StringIO(succeed(stanfuse, "summary", run / "generated/run-1", "--csv"))
    pandas.testing.assert_frame_equal(pandas.read_csv(only), pandas.read_csv(of_draws), rtol=1e-12, atol=1e-12)


def test_bad_input_is_named(stanfuse: Path, run: Path) -> None:
    assert "quantities are mean_of, drawn, spread" in refusal(stanfuse, "generate", run, "--drop", "draw")
    assert "'x'" in refusal(stanfuse, "generate", run, "-d", write(run / "new.json", '{"N": 1}'))
    bare = write(run / "bare.stan", "parameters { real a; }")
    assert "no generated quantities" in refusal(stanfuse, "generate", run, "--program", bare)
    assert not (run / "generated").exists()
    told = succeed(stanfuse, "generate", run, "-d", write(run / "new.json", '{"N": 1, "x": [-1]}'))
    assert told.count("line 10") == 1
    assert pandas.read_csv(run / "generated/run-1/chain_1.csv", comment="#")["spread"].isna().all()
