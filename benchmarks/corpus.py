"""Times the gradients of a folder of programs beside a default CmdStan's, and holds the ratios to their targets.

The folder holds NAME/model.stan and NAME/data.json. The two sides take turns, and the least time of each counts.
"""

import argparse
import math
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from driver import WORK, Runner, build_cmdstan, build_ours, least_seconds

# How many times faster than CmdStan each summary of the ratios must be.
SUMMARIES: dict[str, Callable[[list[float]], float]] = {
    "median": statistics.median,
    "geometric mean": statistics.geometric_mean,
    "least": min,
}
TARGETS: dict[str, dict[str, float]] = {
    "posteriordb": {"median": 3, "geometric mean": 4.5, "least": 0.8},
    "brms": {"geometric mean": 5},
}
MOST_MEDIAN_BUILD_SECONDS = 4


@dataclass
class Result:
    seconds: float
    peer_seconds: float
    build_seconds: float
    gradient_error: float

    @property
    def ratio(self) -> float:
        return self.peer_seconds / self.seconds


def compare(folder: Path, executable: Path, home: Path, budget: float) -> Result:
    source, data = folder / "model.stan", folder / "data.json"
    start = time.monotonic()
    ours = Runner(build_ours(source, executable), data, {"STANFUSE_DEVICE": "auto"})
    build_seconds = time.monotonic() - start

    peer = Runner(build_cmdstan(source, home), data)
    point = [0.1 * math.sin(0.7 * i) for i in range(1, ours.dimension() + 1)]
    wanted = peer.gradient(point)
    error = math.dist(ours.gradient(point), wanted) / (math.hypot(*wanted) or 1)
    seconds, peer_seconds = least_seconds([ours, peer], budget)
    return Result(seconds, peer_seconds, build_seconds, error)


def missed_targets(results: list[Result], targets: dict[str, float]) -> list[str]:
    """Prints each summary beside its target."""
    missed = []
    for name, summarise in SUMMARIES.items():
        figure = summarise([result.ratio for result in results])
        print(f"{name}: {figure:.2f} times CmdStan" + (f" (target {targets[name]})" if name in targets else ""))
        if figure < targets.get(name, 0):
            missed.append(name)
    build_seconds = statistics.median(result.build_seconds for result in results)
    print(f"median build: {build_seconds:.1f} s (target {MOST_MEDIAN_BUILD_SECONDS})")
    return missed + ["median build"] * (build_seconds > MOST_MEDIAN_BUILD_SECONDS)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", choices=TARGETS, help="whose targets apply")
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", help="by default, all")
    parser.add_argument("--peer", type=Path, action="append", required=True, help="a CmdStan; the first counts")
    parser.add_argument("--seconds", type=float, default=0.3, help="about how long each timing runs")
    args = parser.parse_intermixed_args()
    names = args.names or sorted(source.parent.name for source in args.folder.glob("*/model.stan"))
    if not names:
        parser.error(f"{args.folder} holds no NAME/model.stan")

    results = []
    print("| program | CmdStan, us | stanfuse, us | times faster | gradients differ by | build, s |")
    print("| --- " * 6 + "|")
    for name in names:
        got = compare(args.folder.resolve() / name, WORK / args.targets / name, args.peer[0].resolve(), args.seconds)
        results.append(got)
        print(
            f"| `{name}` | {got.peer_seconds * 1e6:,.2f} | {got.seconds * 1e6:,.2f} | {got.ratio:.2f} "
            f"| {got.gradient_error:.0e} | {got.build_seconds:.1f} |",
            flush=True,
        )
    missed = missed_targets(results, TARGETS[args.targets])
    print("\n".join(f"missed: {name}" for name in missed) or "all targets met")
    return int(bool(missed))


if __name__ == "__main__":
    sys.exit(main())
