"""A piece in a ready-made scene, as a job."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import cast

from ..backend import windows
from ..errors import ReslrbError
from ..geometry.mesh import Mesh
from ..job import results
from ..job.description import AsItIs, DesignJob, FreeShape, OnReceiver, SceneObject, Target
from ..job.materials import Diffuse, Glass, Metal
from ..job.own_loss import OwnLoss, check_loss
from ..job.results import AnyReport, Progress
from ..launch.process import Device, Worker, WorkerDied, check_device
from ..storage.folder import JobFolder
from ..storage.meshes import InstancedMesh
from .pictures import GivenPicture
from .report import Report
from .setup import Setup

PIECE_FILE = "slab.npz"


def job_of(
    solid: Mesh,
    free: FreeShape | AsItIs,
    given: GivenPicture,
    invert: bool,
    setup: Setup,
) -> tuple[DesignJob, dict[str, bytes]]:
    """The job, and its files."""
    picture = replace(given.picture, invert=invert)
    light, receiver = setup.light(), setup.receiver
    material = Metal() if setup.ior is None else Glass(setup.ior, abbe=setup.abbe or 0.0)
    job = DesignJob(
        objects=(
            SceneObject(free.object, PIECE_FILE, (material,)),
            SceneObject(receiver, "wall.npz", (Diffuse(),)),
        ),
        lights=(light,),
        free=(free,),
        targets=(Target(picture, OnReceiver(receiver, setup.placement()), (light.name,)),),
    )
    piece = InstancedMesh(solid.vertices, solid.faces).pack()
    return job, {PIECE_FILE: piece, "wall.npz": setup.wall().pack(), picture.file: given.content}


def where_the_light_lands(job: DesignJob) -> DesignJob:
    """With a frame that the worker finds."""
    targets = (replace(each, view=OnReceiver(str(each.view.object))) for each in job.targets)
    return replace(job, targets=tuple(targets))


def run_new(
    job: DesignJob,
    inputs: dict[str, bytes],
    out: Path,
    device: Device,
    on_progress: Callable[[Progress], None] | None = None,
    loss: OwnLoss | None = None,
) -> Report:
    """A job that fails with nothing to go on from leaves `out` free for another try."""
    check_device(device)
    job = job if loss is None else replace(job, has_own_loss=True)
    check_loss(job, loss)
    folder = JobFolder(out)
    folder.create(job, inputs)
    try:
        if on_progress:
            on_progress(Progress("Starting", 0.0, warnings=job.warnings))
        return Report.of(cast(results.Report, run_to_end(folder, device, on_progress, loss)), out)
    except WorkerDied:
        raise
    except Exception:
        if folder.read_status().error and not folder.checkpoint_file.exists():
            folder.withdraw(inputs)
        raise


def run_to_end(
    folder: JobFolder,
    device: Device,
    on_progress: Callable[[Progress], None] | None,
    loss: OwnLoss | None,
) -> AnyReport:
    if loss is None:
        return Worker(folder, device).wait(on_progress)
    windows.check_runtime()
    from ..worker.in_process import run_with_loss

    run_with_loss(folder, loss, device, on_progress)
    if report := folder.finished_report():
        return report
    raise ReslrbError(f'The job in "{folder.path}" changed while it ran. Run it again.')
