"""Branches inside a kernel. A packet of rays skips the work that none of its lanes needs."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

import drjit as dr
import mitsuba as mi

Result = TypeVar("Result")


def either(condition: mi.Bool, compute: Callable[[], Result], otherwise: Result) -> Result:
    """`compute()` where the condition holds. No derivative passes through the result."""
    return dr.if_stmt(
        (otherwise,), condition, lambda _: compute(), lambda same: same, mode="symbolic"
    )


def where(condition: mi.Bool, action: Callable[[], None]) -> None:
    either(condition, action, None)
