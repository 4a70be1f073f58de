"""Times the gradients of a folder of programs beside a default CmdStan's, and holds the ratios to their targets.

The folder holds NAME/model.stan and NAME/data.json. CmdStan's timings and both sides' executables are kept between
runs, each for as long as what it came from is unchanged.
"""

import argparse
import hashlib
import json
import math
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from driver import ROOT, WORK, Runner, build_cmdstan, build_ours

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


def remembered(record: Path, inputs: list[Path], measure: Callable[[], Any]) -> Any:
    """The result of `measure`, which runs only if one of the files has changed since it last did."""
    stamps = [(str(path.resolve()), path.stat().st_mtime_ns) for path in inputs]
    key = hashlib.sha256(repr(stamps).encode()).hexdigest()
    kept = json.loads(record.read_text()) if record.exists() else {}
    if kept.get("key") != key:
        kept = {"key": key, "value": measure()}
        record.write_text(json.dumps(kept))
    return kept["value"]


def timed_build(source: Path, executable: Path) -> float:
    start = time.monotonic()
    build_ours(source, executable)
    return time.monotonic() - start


def compare(folder: Path, kept: Path, home: Path, budget: float) -> Result:
    source, data = folder / "model.stan", folder / "data.json"
    kept.mkdir(parents=True, exist_ok=True)
    ours = Runner(kept / "model", data, {"STANFUSE_DEVICE": "auto"})
    toolchain = [ROOT / "build/bin/stanfuse", ROOT / "build/lib/libstanfuse.a"]
    build_seconds = remembered(kept / "build.json", [source, *toolchain], lambda: timed_build(source, ours.executable))

    peer = Runner(build_cmdstan(source, home), data)
    point = [0.1 * math.sin(0.7 * i) for i in range(1, ours.dimension() + 1)]
    peer_seconds, wanted = remembered(
        kept / "cmdstan.json",
        [peer.executable, data],
        lambda: (peer.seconds_per_gradient(budget), peer.gradient(point)),
    )
    error = math.dist(ours.gradient(point), wanted) / (math.hypot(*wanted) or 1)
    return Result(ours.seconds_per_gradient(budget), peer_seconds, build_seconds, error)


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
