"""Running a job, so that its folder tells what went wrong."""

from ..backend import windows
from ..errors import ReslrbError
from ..launch.process import CANNOT_WRITE, Device
from ..storage.folder import JobFolder
from .publisher import Publisher


def attempt(folder: JobFolder, publisher: Publisher, device: Device, warning: str = "") -> int:
    """Returns the exit code."""
    try:
        # Before any library that needs it is loaded.
        windows.check_runtime()
        from .run import run

        run(folder, publisher, device, (warning,) if warning else ())
    except ReslrbError as error:
        return 1 if publisher.fail(error) else CANNOT_WRITE
    return 0
