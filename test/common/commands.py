"""Runs programs for the suites in Python."""

import os
import subprocess
from pathlib import Path

# What a shell or make would misread.
AWKWARD_NAME = 'it\'s "a" $HOME $(x) #1 100%'

COIN = """
data { int<lower=0> N; array[N] int<lower=0, upper=1> y; }
parameters { real<lower=0, upper=1> theta; }
model { y ~ bernoulli(theta); }
"""
# The posterior is beta(3, 7).
FLIPS = {"N": 8, "y": [0, 1, 0, 0, 0, 0, 1, 0]}


def run(*words: str | Path, cwd: Path | None = None, **environment: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(words, cwd=cwd, env=os.environ | environment, capture_output=True, text=True, timeout=3600)


def succeed(*words: str | Path, cwd: Path | None = None, **environment: str) -> str:
    """Returns what both streams got."""
    outcome = run(*words, cwd=cwd, **environment)
    assert outcome.returncode == 0, outcome.stdout + outcome.stderr
    return outcome.stdout + outcome.stderr


def refusal(*words: str | Path, cwd: Path | None = None, **environment: str) -> str:
    outcome = run(*words, cwd=cwd, **environment)
    assert outcome.returncode > 0, outcome.stdout
    return outcome.stderr


def write(path: Path, text: str) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path
