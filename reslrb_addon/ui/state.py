"""The run in progress, and what the panel says of the last. None of it is saved with the file."""

from dataclasses import dataclass, field

import bpy

from ..runs.animation import AnimationRun, is_stopped
from ..runs.design import DesignRun
from ..runs.learn import LearnRun
from ..runs.resume import unfinished
from ..runs.run import Outcome, Run
from .preview import Preview


@dataclass(frozen=True)
class Offer:
    """A design that stopped early, whose best shape can still be had."""

    run: DesignRun
    score_db: float


@dataclass
class State:
    run: Run | None = None
    offer: Offer | None = None
    outcome: Outcome | None = None
    error: str = ""
    warnings: list[str] = field(default_factory=list)
    can_resume: bool = False
    is_of_material: bool = False
    """Which panel shows it."""
    preview: Preview = field(default_factory=Preview)

    def refresh(self) -> None:
        if self.run:
            known = [*self.warnings, *self.run.warnings, *self.run.progress().warnings]
            self.warnings = list(dict.fromkeys(known))
        if isinstance(self.run, AnimationRun | DesignRun | LearnRun):
            self.preview.load(self.run.folder.preview_file)

    def stop(self) -> None:
        run, self.run = self.run, None
        if run:
            run.stop()
            if isinstance(run, DesignRun) and (score := run.best_score_db()) is not None:
                self.offer = Offer(run, score)
            else:
                run.discard()
            self.look_for_stopped_run()

    def look_for_stopped_run(self) -> None:
        scene = bpy.context.scene  # None while Blender quits
        self.can_resume = bool(scene and (unfinished(scene) or is_stopped(scene)))

    def reset(self) -> None:
        """Stop any run, and clear the panel."""
        self.stop()
        if self.offer:
            self.offer.run.discard()
        self.offer, self.outcome, self.error, self.warnings = None, None, "", []
        self.is_of_material = False
        self.preview.clear()


state = State()
