"""Scoring a design in the window rig with Mitsuba's own light tracer, glass and textures."""

import numpy as np
import trimesh

import reslrb_core
from reslrb_core.image.color import luminance
from reslrb_core.image.reading import read_picture
from reslrb_core.image.score import score_db
from reslrb_core.storage.fitted import Coloring, read_fitted
from reslrb_core.storage.folder import JobFolder

WALL, SAMPLES = 310, 256


def judge(job, folder):
    colors = [each for each in read_fitted(folder / "fitted.npz") if isinstance(each, Coloring)]
    flat = trimesh.Trimesh(**vars(JobFolder(folder).read_mesh(job.objects[0].mesh).mesh()))
    solids = [trimesh.load_mesh(path) for path in folder.glob("shape*.stl")]
    light = photograph(solids or [flat], *colors)
    picture = read_picture(folder / job.targets[0].picture.file, "", 256)
    if not colors:
        return f"ptracer: {score_db(luminance(light), luminance(picture)):.2f} dB"
    best_slide = photograph([flat], samples=8).mean() * picture.mean() / picture.max()
    return (
        f"ptracer: {score_db(light, picture):.2f} dB in colour, "
        f"{light.mean() / best_slide:.2f} times as bright as the best slide"
    )


def photograph(solids, coloring=None, samples=SAMPLES):
    """Of the wall, from between it and the glass."""
    reslrb_core.register()
    import mitsuba as mi

    place, glass = mi.ScalarTransform4f, {"type": "dielectric", "int_ior": 1.49, "ext_ior": 1.0}
    if coloring:
        texels = mi.TensorXf(coloring.rgb[::-1].copy())
        glass["specular_transmittance"] = {"type": "bitmap", "data": texels, "raw": True}
    scene = {
        "type": "scene",
        "beam": {
            "type": "rectangle",
            "to_world": place().translate([0, 0, -10]).scale(50),
            "light": {"type": "directionalarea", "radiance": 1.0},
        },
        "wall": {
            "type": "rectangle",
            "to_world": place().look_at([0, 0, WALL], [0, 0, 0], [0, 1, 0]).scale(99),
        },
        "camera": {
            "type": "perspective",
            "to_world": place().look_at([0, 0, WALL - 50], [0, 0, WALL], [0, 1, 0]),
            "fov": 90,
            "film": {"type": "hdrfilm", "width": 256, "height": 256, "rfilter": {"type": "box"}},
        },
    }
    for number, solid in enumerate(solids):
        properties = mi.Properties()
        properties["bsdf"] = mi.load_dict(glass)
        # Smooth shading, which keeps the edges sharp.
        solid = trimesh.graph.smooth_shade(solid, angle=np.radians(20), facet_minarea=None)
        counts = len(solid.vertices), len(solid.faces)
        mesh = mi.Mesh(
            "solid",
            *counts,
            props=properties,
            has_vertex_normals=True,
            has_vertex_texcoords=bool(coloring),
        )
        arrays = {"vertex_positions": solid.vertices, "faces": solid.faces}
        if coloring:
            arrays["vertex_texcoords"] = (
                solid.vertices @ coloring.to_uv[:, :3].T + coloring.to_uv[:, 3]
            )
        mi.traverse(mesh).update({key: np.array(array).ravel() for key, array in arrays.items()})
        scene[f"solid{number}"] = mesh
    integrator = mi.load_dict({"type": "ptracer", "max_depth": 2 + 2 * len(solids), "rr_depth": 99})
    return np.array(mi.render(mi.load_dict(scene), integrator=integrator, spp=samples))
