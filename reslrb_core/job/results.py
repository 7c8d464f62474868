"""What a worker tells whoever started it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Progress:
    stage: str
    fraction: float
    """Of the whole job, from 0 to 1."""
    score_db: float | None = None
    seconds_left: float | None = None

    def __str__(self) -> str:
        parts = [self.stage]
        if self.score_db is not None:
            parts.append(f"{self.score_db:.1f} dB")
        if self.seconds_left is not None:
            minutes, seconds = divmod(round(self.seconds_left), 60)
            parts.append(f"{minutes}:{seconds:02} left")
        return ", ".join(parts)


@dataclass(frozen=True)
class Status:
    progress: Progress | None = None
    error: str | None = None


@dataclass(frozen=True, kw_only=True)
class Report:
    """The figures of a finished design, as stored in report.json."""

    score_db: float
    """PSNR of the predicted caustic against the picture, in sRGB."""
    efficiency: float
    """Light in the picture's frame over light that met the piece."""
    relief_mm: float
    seconds: float
    peak_memory_mb: float
    backend: str
    warnings: tuple[str, ...] = ()

    def __str__(self) -> str:
        return (
            f"{self.score_db:.1f} dB, {self.efficiency:.0%} of the light used, "
            f"{self.relief_mm:.3g} mm of relief"
        )
