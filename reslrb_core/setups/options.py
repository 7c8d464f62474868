"""All that "reslrb design" is told, but for the picture."""

from dataclasses import dataclass, replace
from pathlib import Path

from ..job.description import DesignJob, Quality
from ..job.limits import NAMES, Limits, checked_polish, preset_named
from . import Setup, design_job, setup_named


@dataclass(frozen=True)
class DesignOptions:
    name: str
    setup: Setup
    limits: Limits
    quality: Quality
    seed: int
    instances: int
    invert: bool
    polish: float
    is_polish_given: bool

    @classmethod
    def of(
        cls,
        setup: str,
        preset: str | None,
        quality: Quality,
        seed: int,
        instances: int,
        invert: bool,
        polish: float | None = None,
        **numbers: float | None,
    ) -> "DesignOptions":
        """`numbers` are the workshop's limits and the setup's measures. None changes nothing."""
        workshop = preset_named(preset, setup_named(setup).ior is None)
        limits = workshop.limits.changed(**{name: numbers.pop(name, None) for name in NAMES})
        if numbers.get("ior") is None:
            numbers["ior"] = workshop.ior
        measures = setup_named(setup, **numbers)
        is_given = polish is not None
        polish = checked_polish(polish) if is_given else workshop.polish
        return cls(
            setup, measures, limits, quality, seed, instances, bool(invert), polish, is_given
        )

    def job_for(self, picture: Path) -> tuple[DesignJob, dict[str, bytes]]:
        job, inputs = design_job(
            picture, self.name, self.setup, self.quality, self.seed, self.limits
        )
        (target,) = job.targets
        target = replace(target, picture=replace(target.picture, invert=self.invert))
        return replace(job, targets=(target,), instances=self.instances, polish=self.polish), inputs
