"""The sizes of the piece and of the picture, where they follow from the picture's aspect."""

from dataclasses import dataclass, replace

from ..io.lengths import Size
from .pictures import Aspect
from .setup import Setup, check_length


@dataclass(frozen=True)
class Framing:
    size: Size | None
    picture_size: Size | None
    picture_offset: tuple[float, float] | None

    def __post_init__(self) -> None:
        for name in ("size", "picture_size"):
            for side in getattr(self, name) or ():
                check_length(name, side)

    @property
    def is_placed(self) -> bool:
        """Whether the user has said where the picture lies, or how large it is."""
        return bool(self.picture_size or self.picture_offset)

    def applied(self, setup: Setup, aspect: Aspect) -> Setup:
        return replace(
            setup,
            size=completed(self.size, aspect) if self.size else setup.size,
            picture_width=self.picture_size and fitted(self.picture_size, aspect)[0],
            picture_offset=self.picture_offset or (0, 0),
        )


def completed(size: Size, aspect: Aspect) -> tuple[float, float]:
    width, height = size
    return width or (height or 0) * aspect(), height or (width or 0) / aspect()


def fitted(size: Size, aspect: Aspect) -> tuple[float, float]:
    """The largest of this aspect that lies within the size."""
    width, height = completed(size, aspect)
    return min(width, height * aspect()), min(height, width / aspect())
