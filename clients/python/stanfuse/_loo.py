"""The result of leave-one-out cross-validation."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Loo:
    """PSIS-LOO. A row whose Pareto k is above the limit makes `elpd` unreliable."""

    elpd: float
    elpd_se: float
    p_loo: float
    p_loo_se: float
    pareto_k_limit: float
    pareto_k: NDArray[np.float64] = field(repr=False)
    pointwise_elpd: NDArray[np.float64] = field(repr=False)


def loo_of(run: dict[str, Any]) -> Loo:
    """From one entry of the `runs` that `stanfuse loo --json` prints."""
    return Loo(
        **{name: run[name] for name in ("elpd", "elpd_se", "p_loo", "p_loo_se", "pareto_k_limit")},
        pareto_k=np.array(run["pointwise"]["pareto_k"], float),
        pointwise_elpd=np.array(run["pointwise"]["elpd"], float),
    )
