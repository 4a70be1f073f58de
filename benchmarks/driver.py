"""Builds and times models through CmdStan's command line, which CmdStan's executables and ours both take."""

import hashlib
import json
import math
import os
import re
import shutil
import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
WORK = ROOT / "build/benchmarks"
# Much below this, a step would leave the parameters' bits as they are.
LEAST_STEP_SIZE = 1e-14


def source_of(model: str) -> Path:
    return ROOT / f"benchmarks/models/{model}.stan"


def build_ours(source: Path, executable: Path) -> Path:
    executable.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as empty_cache:
        command: list[str | Path] = [ROOT / "build/bin/stanfuse", "build", source, "-o", executable]
        subprocess.run(command, check=True, capture_output=True, env=os.environ | {"STANFUSE_CACHE_DIR": empty_cache})
    return executable


def build_cmdstan(source: Path, home: Path) -> Path:
    """CmdStan takes about a minute for a model, so its executables are kept."""
    key = hashlib.sha256(source.read_bytes() + bytes(home) + (home / "make/local").read_bytes()).hexdigest()
    executable = WORK / "cmdstan" / key[:16] / "model"
    if not executable.exists():
        executable.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, executable.with_suffix(".stan"))
        subprocess.run(["make", "-s", executable], cwd=home, check=True, capture_output=True)
    return executable


def read_columns(text: str) -> dict[str, list[float]]:
    header, *rows = (line.split(",") for line in text.splitlines() if line and not line.startswith("#"))
    return {name: [float(row[k]) for row in rows] for k, name in enumerate(header)}


@dataclass
class Runner:
    """One executable on one data file."""

    executable: Path
    data: Path
    environment: dict[str, str] = field(default_factory=dict)
    peak_bytes: int = 0
    step_size: float = 1e-7
    init: str = "0.1"

    def output_of(self, folder: Path, *method: str, output: tuple[str, ...] = ()) -> str:
        files = ["data", f"file={self.data}", "output", "refresh=0", "sig_figs=17", *output]
        command = [str(self.executable), *method, *files]
        with (folder / "log").open("w") as log:
            # GNU time is a small parent: a child of this process would count our memory in its own peak.
            timed = ["time", "-f", "%M", "-o", "peak", *command]
            done = subprocess.run(timed, cwd=folder, env=os.environ | self.environment, stdout=log, stderr=log)
        if done.returncode:
            raise RuntimeError(f"{' '.join(command)} failed: {(folder / 'log').read_text()[-2000:]}")
        self.peak_bytes = 1024 * int((folder / "peak").read_text())
        return (folder / "output.csv").read_text()

    def dimension(self) -> int:
        """The number of unconstrained parameters. The diagnostic file has three columns for each."""
        method = """sample num_warmup=0 num_samples=1 adapt engaged=0 algorithm=hmc engine=nuts max_depth=1
                    init=0.1 random seed=1"""
        with tempfile.TemporaryDirectory() as folder:
            self.output_of(Path(folder), *method.split(), output=("diagnostic_file=diagnostic.csv",))
            names = read_columns(Path(folder, "diagnostic.csv").read_text())
        return sum(not name.endswith("__") for name in names) // 3

    def gradient(self, point: list[float]) -> list[float]:
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "point.json").write_text(json.dumps({"params_r": point}))
            columns = read_columns(self.output_of(Path(folder), "log_prob", "unconstrained_params=point.json"))
        return [column[0] for column in columns.values()][1:]

    def seconds_per_step(self, steps: float, warmup_steps: float = 0, least_depth: int = 1) -> float:
        """Sampling time per leapfrog step of one chain, with a step so small that every tree reaches its depth."""
        depth = max(least_depth, min(7, int(math.log2(steps / 2 + 1))))
        draws, warmup = max(1, int(steps / (2**depth - 1))), math.ceil(warmup_steps / (2**depth - 1))
        # The warm-up is saved, so that it bears what the first draw costs.
        method = f"""sample num_warmup={warmup} num_samples={draws} save_warmup=1 adapt engaged=0 algorithm=hmc
                     engine=nuts max_depth={depth} stepsize={self.step_size} init={self.init} random seed=1"""
        with tempfile.TemporaryDirectory() as folder:
            text = self.output_of(Path(folder), *method.split())
        seconds = float(re.findall(r"([\d.]+) seconds \(Sampling\)", text)[0])
        taken = sum(read_columns(text)["n_leapfrog__"][warmup:])
        # A steep density turns even such a step round, and writing draws would then fill the time.
        if taken < 0.9 * draws * (2**depth - 1) and self.step_size > LEAST_STEP_SIZE:
            self.step_size /= 100
            return self.seconds_per_step(steps, warmup_steps, least_depth)
        return max(seconds, 5e-4) / taken

    def seconds_per_gradient(self, budget: float) -> float:
        """Raises the number of steps until they take about `budget` seconds."""
        seconds = self.seconds_per_step(1)  # Fills the kernel cache, and only sizes the first real timing.
        while True:
            # CmdStan takes one uncounted gradient in each draw, so a tree is never short. A slow one has no warm-up.
            steps = max(budget / seconds, 31)
            seconds = self.seconds_per_step(steps, int(seconds < 0.1), least_depth=5)
            if seconds * steps > budget / 3:
                return seconds


def least_seconds(runners: list[Runner], budget: float, rounds: int = 3) -> list[float]:
    """Each runner's time per gradient. They take turns, and other work on the machine can only make a turn slower."""
    least = [runner.seconds_per_gradient(budget) for runner in runners]
    for _ in range(rounds - 1):
        least = [
            min(seconds, runner.seconds_per_step(max(budget / seconds, 31), int(seconds < 0.1), least_depth=5))
            for runner, seconds in zip(runners, least, strict=True)
        ]
    return least
