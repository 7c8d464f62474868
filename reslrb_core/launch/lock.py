"""One run at a time in a folder.

The lock is the operating system's, on the worker's log, so it ends with the processes that hold it.
"""

import errno
import os
import sys
import time
from typing import BinaryIO

from ..errors import ReslrbError
from ..storage import files
from ..storage.folder import JobFolder

# A worker outlives a killed caller by a moment.
_PATIENCE_SECONDS, _POLL_SECONDS = 3, 0.1
_BUSY = (errno.EAGAIN, errno.EACCES)
_PAST_THE_END = 2**30


class FolderBusy(ReslrbError):
    """Another run holds the folder, so nothing in it may be touched."""


def locked_log(folder: JobFolder) -> BinaryIO:
    """Emptied. The folder is ours until it is closed, here and in any child that writes to it."""
    try:
        log = folder.log_file.open("ab", buffering=0)
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while not _try_to_lock(log.fileno()):
            if time.monotonic() > deadline:
                log.close()
                raise FolderBusy(f'Another run is at work in "{folder.path}". Wait, or stop it.')
            time.sleep(_POLL_SECONDS)
        log.truncate(0)
        log.seek(0)
    except OSError as error:
        raise files.cannot_write(folder.log_file, error) from None
    files.remove_partials(folder.path)
    return log


def _try_to_lock(descriptor: int) -> bool:
    """On a file system that has no locks, the run goes ahead."""
    try:
        if sys.platform == "win32":
            import msvcrt

            os.lseek(descriptor, _PAST_THE_END, os.SEEK_SET)
            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        return error.errno not in _BUSY
    return True
