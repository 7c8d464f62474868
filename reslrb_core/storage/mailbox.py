"""The folder through which a resident worker and its owner speak. Neither waits for the other."""

import json
import os
from pathlib import Path

import numpy as np

from ..job.live import LiveLight, LiveState
from ..job.results import ChartPlace
from . import codec, files
from .folder import JobFolder


class Slot:
    """Holds one message, which a newer one replaces."""

    def __init__(self, path: Path) -> None:
        self._path, self._taken = path, path.with_suffix(".taken")

    def put(self, message: bytes) -> None:
        files.write(self._path, message)

    def is_full(self) -> bool:
        return os.access(self._path, os.F_OK)

    def take(self) -> bytes | None:
        # Moved aside first, so that a message which comes meanwhile is not lost.
        try:
            self._path.replace(self._taken)
        except (FileNotFoundError, PermissionError):  # Windows refuses while it is being replaced
            return None
        return files.read(self._taken)


class Mailbox:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.job = Slot(path / "job")
        """The path of a job's folder."""
        self.exit_code = Slot(path / "exit-code")
        self.state, self.light = Slot(path / "state"), Slot(path / "light")
        self.pictures = JobFolder(path / "pictures")

    def scene(self, number: int) -> JobFolder:
        return JobFolder(self.path / "scenes" / str(number))

    def put_state(self, number: int, state: LiveState) -> None:
        self.state.put(b"%d %s" % (number, json.dumps(state, default=vars).encode()))

    def take_state(self) -> tuple[int, bytes] | None:
        """Its number, and what `state_of` reads."""
        number, _, text = (self.state.take() or b"").partition(b" ")
        return (int(number), text) if number else None

    def put_light(self, light: LiveLight, image: np.ndarray) -> None:
        head = json.dumps([light, image.shape], default=vars).encode()
        self.light.put(head + b"\n" + image.astype(np.float32).tobytes())

    def take_light(self) -> tuple[LiveLight, np.ndarray] | None:
        """Unchecked, since checking would take much of Blender's time for an update."""
        if not (content := self.light.take()):
            return None
        end = content.index(b"\n")
        fields, shape = json.loads(content[:end])
        fields["charts"] = tuple(ChartPlace(**each) for each in fields["charts"])
        return LiveLight(**fields), np.frombuffer(content[end + 1 :], np.float32).reshape(shape)


def state_of(text: bytes) -> LiveState:
    return codec.from_data(LiveState, codec.parse_json(text))
