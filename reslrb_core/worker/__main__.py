"""A worker for one job: `python -m reslrb_core.worker FOLDER DEVICE WARNING`."""

import sys
from pathlib import Path
from typing import cast

from ..launch.children import leave_with_parent
from ..launch.process import Device
from ..storage.folder import JobFolder
from .attempt import attempt
from .publisher import Publisher

if __name__ == "__main__":
    leave_with_parent()
    path, device, warning = sys.argv[1:]
    folder = JobFolder(Path(path))
    sys.exit(attempt(folder, Publisher(folder), cast(Device, device), warning))
