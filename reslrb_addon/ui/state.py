"""What the panel shows beside the settings. None of it is saved with the file."""

from dataclasses import dataclass, field
from pathlib import Path

from ..run import Run


@dataclass
class State:
    run: Run | None = None
    error: str = ""
    outcome: str = ""
    warnings: list[str] = field(default_factory=list)
    folder: Path | None = None

    def reset(self) -> None:
        """Stop any run, and clear the panel."""
        if self.run:
            self.run.cancel()
        self.run, self.error, self.outcome, self.warnings, self.folder = None, "", "", [], None


state = State()
