"""Holds a BridgeStan library's time for a gradient to that of an executable, on one thread."""

import os
import subprocess
import sys

import workloads
from driver import ROOT, WORK, source_of

MOST_RATIO = 1.05
ROWS = {"schools": 8, "garch": 200, "emax": 1000, "irt_2pl": 1000, "gp": 30}


def main() -> int:
    WORK.mkdir(parents=True, exist_ok=True)
    ratios = []
    print("| model | rows | executable, us | library | ratio |\n" + "| --- " * 5 + "|")
    for model, rows in ROWS.items():
        library, data = WORK / f"{model}.so", WORK / "data.json"
        subprocess.run([ROOT / "build/bin/stanfuse", "build", source_of(model), "--shared", "-o", library], check=True)
        workloads.write_json(workloads.simulate(model, rows), data)
        alone = os.environ | {"STANFUSE_DEVICE": "host", "STAN_NUM_THREADS": "1"}
        output = subprocess.check_output([WORK / "library/cost", source_of(model), library, data], env=alone)
        executable, shared = (1e6 * float(word) for word in output.split())
        ratios.append(shared / executable)
        print(f"| `{model}` | {rows:,} | {executable:.3f} | {shared:.3f} | {ratios[-1]:.2f} |", flush=True)
    return int(max(ratios) > MOST_RATIO)


if __name__ == "__main__":
    sys.exit(main())
