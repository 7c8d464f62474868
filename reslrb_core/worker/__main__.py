"""The worker's entry point: `python -m reslrb_core.worker FOLDER`."""

import sys
from pathlib import Path

from ..errors import ReslrbError
from ..launch.process import CANNOT_WRITE, leave_with_parent
from ..storage.folder import JobFolder
from .publisher import Publisher
from .run import run


def _main() -> int:
    leave_with_parent()
    folder = JobFolder(Path(sys.argv[1]))
    publisher = Publisher(folder)
    try:
        run(folder, publisher)
    except ReslrbError as error:
        return 1 if publisher.fail(error) else CANNOT_WRITE
    return 0


if __name__ == "__main__":
    sys.exit(_main())
