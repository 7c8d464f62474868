"""Text in place of a picture: a file of a job that holds the text and its font."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..errors import ReslrbError
from . import files

MOST_LETTERS, MOST_FONT_BYTES = 2000, 200 * 10**6


@dataclass(frozen=True)
class Lettering:
    text: str
    font: bytes = b""
    """The content of a font file. Empty is our own font."""

    def __post_init__(self) -> None:
        if not self.text.strip():
            raise ReslrbError("The text is empty. Type the words that the light is to paint.")
        if len(self.text) > MOST_LETTERS:
            raise ReslrbError(
                f"The text has {len(self.text):,} letters, and the limit is {MOST_LETTERS:,}. "
                "Shorten it."
            )

    def pack(self) -> bytes:
        text, font = np.array([ord(each) for each in self.text]), np.frombuffer(self.font, np.uint8)
        return files.pack_arrays({"text": text.astype(np.uint32), "font": font})

    @classmethod
    def read(cls, path: Path) -> "Lettering":
        text, font = files.read_arrays(path, "text", "font").values()
        return cls("".join(map(chr, text)), font.tobytes())
