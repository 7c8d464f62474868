"""Printing that cannot end a job."""

import errno
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any, TextIO

# Windows reports a closed pipe as an invalid argument.
_CLOSED_PIPE = (errno.EPIPE, errno.EINVAL)


@contextmanager
def tolerant_streams() -> Iterator[None]:
    with redirect_stdout(_Tolerant(sys.stdout)), redirect_stderr(_Tolerant(sys.stderr)):
        yield


class _Tolerant:
    """Replaces letters that the stream cannot encode, and outlasts its reader, such as `head`."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        encoding = self._stream.encoding or "utf-8"
        try:
            self._stream.write(text.encode(encoding, "replace").decode(encoding))
            self._stream.flush()
        except OSError as error:
            if error.errno not in _CLOSED_PIPE:
                raise
            # What is left in the buffer would fail again when Python exits.
            with open(os.devnull, "wb") as nothing:
                os.dup2(nothing.fileno(), self._stream.fileno())
        return len(text)

    def flush(self) -> None:
        """Each write has been flushed."""

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)
