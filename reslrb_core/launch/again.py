"""Making a job run from its start once more."""

from ..storage import files
from ..storage.fits import Fits
from ..storage.folder import JobFolder
from ..storage.results import keep_results
from .lock import locked_log


def start_again(folder: JobFolder) -> tuple[str, ...]:
    """Its results are set aside, and its checkpoint goes. Returns what the user should be told."""
    folder.read_job()
    with locked_log(folder):
        notes = keep_results(folder)
        files.remove(folder.checkpoint_file)
        Fits(folder).keep_only(())
    return notes
