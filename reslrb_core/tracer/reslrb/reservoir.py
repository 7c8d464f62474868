"""Keeping one item of a stream, with probability proportional to its weight."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Generic, TypeVar

import drjit as dr
import mitsuba as mi

Item = TypeVar("Item")


@dataclass
class Reservoir(Generic[Item]):
    item: Item
    weight: mi.Float
    total: mi.Float

    @classmethod
    def empty(cls, placeholder: Item) -> Reservoir[Item]:
        return cls(placeholder, mi.Float(0), mi.Float(0))

    def offered(self, item: Item, weight: mi.Float, uniform: mi.Float) -> Reservoir[Item]:
        """The reservoir once it has seen `item`. A weight of zero changes nothing."""
        total = self.total + weight
        keep = uniform * total < weight
        return Reservoir(
            dr.select(keep, item, self.item), dr.select(keep, weight, self.weight), total
        )

    def is_filled(self) -> mi.Bool:
        return self.weight > 0

    def inverse_probability(self) -> mi.Float:
        """The factor that makes the kept item stand for the sum of all: W / w_I of equation (1)."""
        return dr.select(self.is_filled(), self.total / self.weight, 0)
