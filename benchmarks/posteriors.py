"""Holds each warm-up to posteriordb's reference posteriors, and its effective draws per gradient to CmdStan's.

Without a CmdStan, our own run of Stan's warm-up stands in for it.
"""

import argparse
import json
import re
import statistics
import sys
import zipfile
from pathlib import Path

import arviz
import numpy as np

from driver import WORK, build_cmdstan, build_ours
from fits import MOST_ERRORS, MOST_R_HAT, WARM_UPS, least_ess, run_chains, worst_r_hat
from workloads import Array

# Of the ratios to CmdStan: the least median, and the least of all.
TARGETS = {scheme: (0.9, 0.0) for scheme in WARM_UPS} | {"auto": (25.0, 0.8)}
ITERATIONS = 1000


def unzipped(path: Path) -> bytes:
    with zipfile.ZipFile(path) as archive:
        return archive.read(path.stem)


def reference_draws(path: Path) -> dict[str, Array]:
    """Under the names of Stan's CSV, with a row for each chain."""
    chains = json.loads(unzipped(path))
    return {re.sub(r"[\[,]", ".", name).rstrip("]"): np.array([chain[name] for chain in chains]) for name in chains[0]}


def worst_error(draws: dict[str, Array], reference: dict[str, Array]) -> float:
    """The largest difference of a mean or a mean absolute deviation, in the two runs' Monte Carlo standard errors."""
    errors = []
    for name, theirs in reference.items():
        ours, centre = draws[name], theirs.mean()
        for a, b in ((ours, theirs), (abs(ours - centre), abs(theirs - centre))):
            errors.append(abs(a.mean() - b.mean()) / np.hypot(arviz.mcse(a), arviz.mcse(b)))
    return float(np.max(errors))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("database", type=Path, help="posteriordb's folder posterior_database")
    parser.add_argument("posteriors", nargs="*", help="by default, all that have reference draws")
    parser.add_argument("--peer", type=Path, action="append", default=[], help="a CmdStan; only the first runs")
    parser.add_argument("--seeds", type=int, default=8, help="fits of each posterior; they are pooled")
    parser.add_argument("--peer-seeds", type=int, default=8, help="the same for CmdStan, which takes far longer")
    parser.add_argument("--warm-up", choices=WARM_UPS, action="append", help="by default, all")
    args = parser.parse_args()
    schemes = {scheme: WARM_UPS[scheme] for scheme in args.warm_up or WARM_UPS}

    references = args.database / "reference_posteriors/draws/draws"
    names = args.posteriors or sorted(path.name.removesuffix(".json.zip") for path in references.glob("*.json.zip"))
    missed: list[str] = []
    ratios: dict[str, list[float]] = {scheme: [] for scheme in schemes}
    built: set[str] = set()
    print("Each cell: the worst error and R-hat, a fit's divergences, and effective draws per 1,000 gradients in all.")
    print(f"| posterior | CmdStan | {' | '.join(schemes)} |\n{'| --- ' * (len(schemes) + 2)}|")
    for name in names:
        entry = json.loads((args.database / f"posteriors/{name}.json").read_text())
        source = args.database / f"models/stan/{entry['model_name']}.stan"
        executable, data = WORK / "posteriors" / source.stem, WORK / "posteriors/data.json"
        if source.stem not in built:
            built.add(build_ours(source, executable).name)
        data.write_bytes(unzipped(args.database / f"data/data/{entry['data_name']}.json.zip"))
        reference = reference_draws(references / f"{name}.json.zip")

        peer = build_cmdstan(source, args.peer[0].resolve()) if args.peer else executable
        runs = {"CmdStan": (peer, ""), **{scheme: (executable, words) for scheme, words in schemes.items()}}
        cells, rates = {}, {}
        for scheme, (program, words) in runs.items():
            seeds = range(1, 1 + (args.seeds if scheme in schemes else args.peer_seeds))
            fits = [run_chains(program, data, ITERATIONS, ITERATIONS, f"save_warmup=1 {words}", k) for k in seeds]
            pooled = {key: np.concatenate([fit.draws[key] for fit in fits]) for key in [*reference, "divergent__"]}
            error = worst_error(pooled, reference)
            held = [{key: fit.draws[key] for key in reference} for fit in fits]
            r_hat = max(map(worst_r_hat, held))
            rates[scheme] = 1000 * sum(map(least_ess, held)) / sum(fit.gradients for fit in fits)
            divergences = pooled["divergent__"].sum() / len(fits)
            cells[scheme] = f"{error:.1f}, {r_hat:.3f}, {divergences:.0f}, {rates[scheme]:.2f}"
            if scheme == "auto" and not r_hat < MOST_R_HAT:
                missed.append(f"missed: {name}, {scheme}: R-hat is {r_hat:.3f}")
            if scheme in schemes:
                ratios[scheme].append(rates[scheme] / rates["CmdStan"])
            if scheme in schemes and not error <= MOST_ERRORS:
                missed.append(f"missed: {name}, {scheme}: {error:.1f} standard errors")
        print(f"| `{name}` | {' | '.join(cells.values())} |", flush=True)

    for scheme, values in ratios.items():
        median = statistics.median(values)
        print(f"{scheme}: {median:.2f} times CmdStan's draws per gradient, from {min(values):.2f} to {max(values):.2f}")
        if median < TARGETS[scheme][0] or min(values) < TARGETS[scheme][1]:
            missed.append(f"missed: {scheme}: {median:.2f} in the median, and {min(values):.2f} at least")
    print("\n".join(missed) or f"all {len(names)} posteriors agree")
    return int(bool(missed))


if __name__ == "__main__":
    sys.exit(main())
