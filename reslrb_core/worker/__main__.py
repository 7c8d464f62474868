"""The worker's entry point: `python -m reslrb_core.worker FOLDER DEVICE stay|leave WARNING`."""

import gc
import sys
from pathlib import Path
from typing import cast

from ..backend import windows
from ..errors import ReslrbError
from ..launch.children import leave_with_parent
from ..launch.process import CANNOT_WRITE, Device
from ..storage.folder import JobFolder
from .publisher import Publisher


def _main(path: str, device: str, afterwards: str, warning: str) -> int:
    further_jobs, folder = leave_with_parent(), JobFolder(Path(path))
    while True:
        publisher = Publisher(folder)
        try:
            # Before any library that needs it is loaded.
            windows.check_runtime()
            from .run import run

            run(folder, publisher, cast(Device, device), (warning,) if warning else ())
        except ReslrbError as error:
            return 1 if publisher.fail(error) else CANNOT_WRITE
        if afterwards == "leave":
            return 0
        # Every shape and material that is still alive would be compiled into the next kernels.
        gc.collect()
        further_jobs.acquire()


if __name__ == "__main__":
    sys.exit(_main(*sys.argv[1:]))
