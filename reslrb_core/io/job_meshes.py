"""The objects of a job that name another tool's mesh file, such as an STL or an OBJ."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import PurePath

from ..errors import ReslrbError
from ..job.description import DesignJob, Job, SceneJob
from ..storage import files
from ..storage.folder import JobFolder
from .given_meshes import mesh_from

_ENDINGS = (".stl", ".obj", ".ply", ".3mf", ".glb", ".off")


@contextmanager
def with_meshes_as_arrays(job: Job, folder: JobFolder) -> Iterator[Job]:
    """The job, with each such file parsed once into an .npz that lasts as long as the block."""
    if not isinstance(job, SceneJob):
        yield job
        return
    foreign = [o.mesh for o in job.objects if PurePath(o.mesh).suffix.lower() in _ENDINGS]
    parsed = {name: f".parsed-{number}.npz" for number, name in enumerate(dict.fromkeys(foreign))}
    for free in job.free_shapes() if isinstance(job, DesignJob) else ():
        if free.group and job.object_named(free.object).mesh in parsed:
            raise no_vertex_order(free.object)
    try:
        for name, copy in parsed.items():
            files.write(folder.path / copy, mesh_from(folder.input_file(name), name).pack())
        objects = (replace(each, mesh=parsed.get(each.mesh, each.mesh)) for each in job.objects)
        yield replace(job, objects=tuple(objects))
    finally:
        for copy in parsed.values():
            with suppress(ReslrbError):
                files.remove(folder.path / copy)


def no_vertex_order(name: str) -> ReslrbError:
    return ReslrbError(
        f'"{name}" has a vertex group, but the vertices of a mesh file are renumbered as it is '
        "read. Give its mesh as arrays."
    )
