"""Fits Stan models through fused kernels, with no C++ compiler.

model = stanfuse.Model("model.stan", data={"N": len(y), "y": y})
fit = model.sample(seed=1)
fit["beta"], fit.summary()
"""

from ._command import cmdstan_home
from ._errors import StanError, StanWarning
from ._fit import Fit
from ._loo import Loo
from ._model import Model

__all__ = ["Fit", "Loo", "Model", "StanError", "StanWarning", "cmdstan_home"]
