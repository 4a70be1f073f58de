"""Simulation-based calibration (Talts and others, arXiv 1804.06788) of each warm-up.

Each program in calibration/ draws true values from its prior and data from them, by the run's seed. If the sampler is
right, the rank of a true value among the posterior draws is uniform. A run that fits other data than were simulated
shows that the test can fail. Single precision is for long sweeps only, so it is tried on those in calibration/long/.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
from scipy.stats import chisquare

from driver import ROOT, WORK, build_ours
from fits import CORES, WARM_UPS, read_chain

RANKS, THIN, BINS = 99, 5, 10
# The chance that a correct sampler fails any of the tests together.
FALSE_ALARM = 0.01
# No chain reaches the necks of these as they are written, so only the warm-up that recentres them is run.
FUNNELS = {"centred_groups"}


def ranks_of(executable: Path, words: str, misfit: float, seed: int) -> list[int]:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "data.json").write_text(json.dumps({"misfit": misfit}))
        method = f"sample num_warmup=300 num_samples={RANKS * THIN} thin={THIN} {words}"
        rest = f"data file=data.json random seed={seed} output keep=below refresh=0"
        command = [str(executable), *method.split(), *rest.split()]
        said = subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout
        if "no sweep of this model can use single" in said:
            raise RuntimeError(f"{executable.name} ran in doubles")
        chain = read_chain(Path(folder, "output.csv"))
    return [int(column.sum()) for name, column in chain.items() if name.startswith("below")]


def p_values(executable: Path, words: str, misfit: float, runs: int) -> list[float]:
    """Of the ranks' uniformity, for each quantity."""
    with ThreadPoolExecutor(CORES) as pool:
        ranks = np.array(list(pool.map(partial(ranks_of, executable, words, misfit), range(runs))))
    return [chisquare(np.bincount(column * BINS // (RANKS + 1), minlength=BINS)).pvalue for column in ranks.T]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000, help="simulated data sets for each model and warm-up")
    parser.add_argument("--warm-up", choices=WARM_UPS, action="append", help="by default, all")
    parser.add_argument("--precision", choices=("double", "single", "auto"), default="double")
    args = parser.parse_args()
    runs, schemes = args.runs, args.warm_up or list(WARM_UPS)
    folder = ROOT / "benchmarks/calibration" / ("" if args.precision == "double" else "long")
    words = {name: f"precision={args.precision} {scheme}" for name, scheme in WARM_UPS.items()}

    found: dict[str, list[float]] = {}
    controls: dict[str, float] = {}
    print(f"| least p-value | {' | '.join(schemes)} | control |\n{'| --- ' * (len(schemes) + 2)}|")
    for source in sorted(folder.glob("*.stan")):
        executable = build_ours(source, WORK / "calibration" / source.stem)
        suited = [name for name in schemes if name == "auto" or source.stem not in FUNNELS]
        row = {name: p_values(executable, words[name], 0, runs) for name in suited}
        found |= {f"{source.stem}, {name}": values for name, values in row.items()}
        controls[source.stem] = min(p_values(executable, words["auto"], 0.25, runs))
        cells = " | ".join(f"{min(row[name]):.3f}" if name in row else "" for name in schemes)
        print(f"| `{source.stem}` | {cells} | {controls[source.stem]:.0e} |", flush=True)

    tests = sum(map(len, found.values()))
    missed = [f"missed: {name}" for name, values in found.items() if min(values) < FALSE_ALARM / tests]
    missed += [f"missed: the control of {name} passes" for name, p in controls.items() if p >= FALSE_ALARM / tests]
    print("\n".join(missed) or f"all {tests} p-values are above {FALSE_ALARM / tests:.1e}, and each control is below")
    return int(bool(missed))


if __name__ == "__main__":
    sys.exit(main())
