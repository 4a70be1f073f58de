"""Fits awkward posteriors with the defaults of `stanfuse sample`, from many seeds, and holds every seed to its R-hat.

Each folder holds model.stan and data.json. The funnel is the centred eight schools, whose answer is known.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import arviz
import numpy as np

from driver import ROOT
from fits import MOST_R_HAT, Fit, least_ess, worst_r_hat

DRAWS = 1000
MOST_DIVERGENT = 0.001
MOST_QUANTILE_ERRORS = 3


def sample(folder: Path, output: str, *options: str) -> Path:
    inputs = [str(folder / "model.stan"), "--data", str(folder / "data.json")]
    command = [str(ROOT / "build/bin/stanfuse"), "sample", *inputs, "--output", output, *options]
    subprocess.run(command, check=True, capture_output=True)
    return Path(output, "run-1")


def fits_of(folder: Path, seeds: int, options: list[str]) -> list[Fit]:
    """Of the parameters alone."""
    with tempfile.TemporaryDirectory() as output:
        record = sample(folder, output, "--chains=1", "--warmup=0", "--draws=1", "--max-depth=1") / "run.json"
        parameters = ",".join(json.loads(record.read_text())["lines"])
    fits = []
    for seed in range(1, seeds + 1):
        with tempfile.TemporaryDirectory() as output:
            run = sample(folder, output, f"--seed={seed}", f"--keep={parameters}", "--save-warmup", *options)
            fits.append(Fit.read(sorted(run.glob("chain_*.csv")), 0, DRAWS))
    return fits


def divergent_share(fits: list[Fit]) -> float:
    return float(np.mean([fit.draws["divergent__"] for fit in fits]))


def exact_low_quantile(data: Path) -> float:
    """Of tau, by quadrature: theta and mu, which is normal(0, 5), integrate out, and tau is half Cauchy(0, 5)."""
    given = json.loads(data.read_text())
    y, tau = np.array(given["y"]), np.arange(0.0005, 400, 0.001)
    weights = 1 / (np.square(given["s"]) + tau[:, None] ** 2)
    precision = weights.sum(1) + 1 / 25
    doubled = np.log(weights).sum(1) - np.log(precision) - weights @ y**2 + (weights @ y) ** 2 / precision
    mass = np.cumsum(np.exp(doubled / 2) / (1 + tau**2 / 25))
    return float(np.interp(0.05 * mass[-1], mass, tau + 0.0005))


def misses_of_funnel(folder: Path, fits: list[Fit]) -> list[str]:
    tau = np.concatenate([fit.draws["tau"] for fit in fits])
    found, error = np.quantile(tau, 0.05), float(arviz.mcse(tau, method="quantile", prob=0.05))
    exact = exact_low_quantile(folder / "data.json")
    print(f"The 5% quantile of tau is {found:.3f} with a standard error of {error:.3f}; exactly, {exact:.3f}.")
    checks = {
        "the funnel's quantile": abs(found - exact) <= MOST_QUANTILE_ERRORS * error,
        "the funnel's divergences": divergent_share(fits) <= MOST_DIVERGENT,
    }
    return [f"missed: {name}" for name, holds in checks.items() if not holds]


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, epilog="Other options go to stanfuse sample, as --name=value."
    )
    parser.add_argument("folders", type=Path, nargs="*")
    parser.add_argument("--funnel", type=Path)
    parser.add_argument("--seeds", type=int, default=8)
    args, options = parser.parse_known_args()

    missed = []
    print(f"| posterior | worst R-hat | least ESS | divergent | gradients of a fit |\n{'| --- ' * 5}|")
    for folder in args.folders + ([args.funnel] if args.funnel else []):
        fits = fits_of(folder, args.seeds, options)
        r_hats = [worst_r_hat(fit.draws) for fit in fits]
        size, gradients = min(least_ess(fit.draws) for fit in fits), np.mean([fit.gradients for fit in fits])
        cells = f"{np.max(r_hats):.3f} | {size:,.0f} | {divergent_share(fits):.2%} | {gradients:,.0f}"
        print(f"| `{folder.name}` | {cells} |", flush=True)
        missed += [f"missed: {folder.name}, seed {k}: {r:.3f}" for k, r in enumerate(r_hats, 1) if not r < MOST_R_HAT]
        if folder == args.funnel:
            missed += misses_of_funnel(folder, fits)
    print("\n".join(missed) or f"all {args.seeds} seeds of each pass")
    return int(bool(missed))


if __name__ == "__main__":
    sys.exit(main())
