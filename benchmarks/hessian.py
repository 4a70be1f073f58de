"""Times a Hessian-vector product and a whole Hessian beside a gradient, on one thread."""

import argparse
import os
import statistics
import subprocess
import sys
from pathlib import Path

import workloads
from driver import WORK, source_of

MOST_GRADIENTS = 3
ROWS = {
    "schools": 8,
    "garch": 200,
    "logistic": 50_000,
    "hier_negbin": 50_000,
    "irt_2pl": 50_000,
    "emax": 50_000,
    "mixture": 50_000,
    "softmax": 50_000,
    "survival": 50_000,
    "beta_regression": 50_000,
    "bradley_terry": 50_000,
}


def measure(name: str, source: Path, data: Path) -> float | None:
    """Prints a row of the table. Returns the gradients that a product takes, if it is exact."""
    alone = os.environ | {"STANFUSE_DEVICE": "host", "STAN_NUM_THREADS": "1"}
    done = subprocess.run([WORK / "hessian/cost", source, data], env=alone, capture_output=True, text=True)
    if done.returncode:
        print(f"| `{name}` | failed: {' '.join(done.stderr.split())[-200:]} |", flush=True)
        return float("inf")
    size, gradient, product, whole, entries, products, apart, own, *reason = done.stdout.splitlines()[-1].split()
    ratio = float(product) / float(gradient)
    rest = (
        f"differences: {' '.join(reason)}" if reason else f"{entries} | {products} | {1e3 * float(whole):.3g} | {own}"
    )
    print(f"| `{name}` | {size} | {1e6 * float(gradient):.3g} | {ratio:.2f} | {apart} | {rest} |", flush=True)
    return None if reason else ratio


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path, help="each with model.stan and data.json; else the workloads")
    folders = parser.parse_args().folders
    print(
        "| model | parameters | gradient, us | product, in gradients | from differences | entries | products | ", end=""
    )
    print("Hessian, ms | Hessian from product |\n" + "| --- " * 9 + "|")
    ratios = [measure(folder.name, folder / "model.stan", folder / "data.json") for folder in folders]
    for model, rows in ({} if folders else ROWS).items():
        workloads.write_json(workloads.simulate(model, rows), WORK / "data.json")
        ratios.append(measure(model, source_of(model), WORK / "data.json"))
    exact = [ratio for ratio in ratios if ratio is not None]
    slow = sum(ratio > MOST_GRADIENTS for ratio in exact)
    print(f"\n{len(exact)} of {len(ratios)} exact; median {statistics.median(exact or [0]):.2f} gradients; ", end="")
    print(f"{slow} over {MOST_GRADIENTS}")
    return int(slow > 0)


if __name__ == "__main__":
    sys.exit(main())
