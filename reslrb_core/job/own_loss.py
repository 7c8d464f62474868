"""A loss of the caller's own, and which jobs take one."""

from collections.abc import Callable
from typing import Any

from ..errors import ReslrbError
from .description import DesignJob, Job

OwnLoss = Callable[[Any], Any]
"""From an image, as an `mi.TensorXf`, to one number that Dr.Jit can differentiate."""


def check_loss(job: Job, loss: object) -> None:
    """A fit never changes its loss in silence."""
    if loss is not None and not callable(loss):
        raise ReslrbError(f"`loss` is {loss!r}. Give a function of the image.")
    is_needed = (
        type(job) is DesignJob and job.has_own_loss and (job.free_shapes() or job.free_colors())
    )
    if is_needed and loss is None:
        raise ReslrbError(
            "This job is fitted by a loss of your own, which its folder cannot hold. "
            "Give it again, as in reslrb_core.run_job(folder, loss=...)."
        )
    if loss is not None and not is_needed:
        raise ReslrbError('This job takes no `loss`. Leave it out, or set its "has_own_loss".')
