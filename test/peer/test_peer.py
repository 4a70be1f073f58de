"""A short run of the comparison that `make test-peer` makes at length, and a check of its referee."""

import random
from pathlib import Path

import numpy as np
import pytest

from peer.compare import AGREES, DIFFERS, against_exact, judge_batch, random_points, theirs
from peer.programs import PARAMETERS, Batch, Program, random_data, random_head


@pytest.mark.parametrize("seed", [1, 2])
def test_random_programs_agree(stanfuse: Path, seed: int) -> None:
    verdicts = judge_batch(stanfuse, 8, seed, "plain")
    assert [each.report for each in verdicts if each.kind == DIFFERS] == []
    assert any(each.kind == AGREES for each in verdicts)


@pytest.mark.parametrize(("shape", "count", "route"), [("subjects", 1, "folded"), ("sharing", 4, "with running sums")])
def test_random_loops_over_groups_agree(stanfuse: Path, shape: str, count: int, route: str) -> None:
    verdicts = judge_batch(stanfuse, count, 1, shape)
    assert [each.report for each in verdicts if each.kind == DIFFERS] == []
    assert any(route in each.routes for each in verdicts)


@pytest.mark.parametrize("parameter", PARAMETERS, ids=lambda each: each[0])
def test_the_referee_accepts_stanlis_transform_and_no_other_gradient(parameter: tuple[str, str]) -> None:
    source = random.Random(1)
    head, _ = random_head(source, [parameter])
    square = parameter[1] == "matrix K K"
    model = "target += sin(p0[1:K, 1:K] * X[1:K] + b * b');" if square else "target += sin(p0);"
    batch, data = Batch(head, [parameter[0]], [Program("", model, True)]), random_data(source, 0, 4, 3)
    points = random_points(source, batch, data)
    answers = theirs(batch.alone(0, True), data, points)
    assert answers is not None
    assert against_exact(batch.meaning(0), data, points, answers) == ""
    answers[1, -1] += 1e-4 * np.abs(answers[1]).max()
    assert "derivative" in against_exact(batch.meaning(0), data, points, answers)
