"""The folder through which a resident worker and its owner speak. Neither waits for the other."""

import json
from dataclasses import asdict
from pathlib import Path

import numpy as np

from ..job.live import LiveLight, LiveState
from . import codec, files
from .folder import JobFolder


class Slot:
    """Holds one message, which a newer one replaces."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def put(self, message: bytes) -> None:
        files.write(self.path, message)

    def take(self) -> bytes | None:
        # Moved aside first, so that a message which comes meanwhile is not lost.
        taken = self.path.with_suffix(".taken")
        try:
            self.path.replace(taken)
        except (FileNotFoundError, PermissionError):  # Windows refuses while it is being replaced
            return None
        return files.read(taken)


class Mailbox:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.job = Slot(path / "job")
        """The path of a job's folder."""
        self.exit_code = Slot(path / "exit-code")
        self.state, self._light = Slot(path / "state"), Slot(path / "light")
        self.pictures = JobFolder(path / "pictures")

    def scene(self, number: int) -> JobFolder:
        return JobFolder(self.path / "scenes" / str(number))

    def put_state(self, number: int, state: LiveState) -> None:
        self.state.put(b"%d %s" % (number, json.dumps(asdict(state)).encode()))

    def take_state(self) -> tuple[int, bytes] | None:
        """Its number, and what `state_of` reads."""
        number, _, text = (self.state.take() or b"").partition(b" ")
        return (int(number), text) if number else None

    def put_light(self, light: LiveLight, image: np.ndarray | None = None) -> None:
        arrays = {"light": np.frombuffer(codec.to_json(light), np.uint8)}
        arrays["image"] = np.zeros((1, 1, 4), np.float32) if image is None else image
        self._light.put(files.pack_arrays(arrays))

    def take_light(self) -> tuple[LiveLight, np.ndarray] | None:
        if not (content := self._light.take()):
            return None
        text, image = files.unpack_arrays(content, self._light.path, "light", "image").values()
        return codec.from_data(LiveLight, codec.parse_json(text.tobytes())), image


def state_of(text: bytes) -> LiveState:
    return codec.from_data(LiveState, codec.parse_json(text))
