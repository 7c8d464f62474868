"""From gradients to the next unknowns. All state stays on the device."""

from collections.abc import Callable, Sequence
from typing import Any

from .adam import ProjectedAdam
from .base import Optimizer
from .lbfgs import Lbfgs
from .momentum import Momentum

OPTIMIZERS: dict[str, Callable[[Sequence[Any]], Optimizer]] = {
    "momentum": Momentum,
    "lbfgs": Lbfgs,
    "adam": ProjectedAdam,
}
