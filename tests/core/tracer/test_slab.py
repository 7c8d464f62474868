"""The slab's own intersection against Mitsuba's, on the solid that is exported."""

import drjit as dr
import mitsuba as mi
import numpy as np
import pytest

from reslrb_core.geometry.relief import Relief
from reslrb_core.tracer.emitters import SceneEmitters
from reslrb_core.tracer.film import Film
from reslrb_core.tracer.light_tracer import LightTracer
from reslrb_core.tracer.path import Transport
from reslrb_core.tracer.scene import Scene
from reslrb_core.tracer.sensors.receiver import ReceiverSensor
from reslrb_core.tracer.shapes.slab import HeightField, Slab, SlabFrame
from scenes import GLASS, adjoint_image, beam, mesh_of, place, receiver, relative_error, uneven

SIZE = (3.0, 2.4)


def twins(heights, pose):
    solid = Relief(SIZE, heights, np.array(pose.matrix)).solid()
    mesh = mesh_of([(solid.vertices, solid.faces)], GLASS, smooth=False)
    return slab_of(mi.TensorXf(heights), pose), mesh


def face_and_rest(heights):
    """Two meshes, so that Mitsuba's too offers only the face as a pivot."""
    solid = Relief(SIZE, heights, np.eye(4)).solid()
    on_face = (solid.faces < heights.size).all(axis=1)
    parts = {"face": solid.faces[on_face], "rest": solid.faces[~on_face]}
    return {name: mesh_of([(solid.vertices, f)], GLASS, smooth=False) for name, f in parts.items()}


def slab_of(heights, pose):
    return Slab(SlabFrame.of(SIZE, mi.load_dict(GLASS), pose), HeightField.of_facets(heights))


@pytest.mark.parametrize("roughness", [0, 0.05, 1])
def test_hits_agree_with_mitsubas_from_any_side(roughness):
    random = np.random.default_rng(1)
    pose = place().translate([0.3, -0.2, 0.1]).rotate([0.6, 0, 0.8], 35)
    slab, mesh = twins(0.4 + roughness * random.random((19, 30)), pose)
    directions = random.normal(size=(3, 50_000))
    directions[:, :600] = np.tile(np.hstack([np.eye(3), -np.eye(3)]), 100)
    origins = random.uniform(-2, 2, directions.shape)
    ray = mi.Transform4f(pose) @ mi.Ray3f(
        mi.Point3f(origins), dr.normalize(mi.Vector3f(directions))
    )

    hit = slab.intersect(ray, mi.Bool(True))
    found, expected = (
        slab.surface(hit, ray),
        mi.load_dict({"type": "scene", "slab": mesh}).ray_intersect(ray),
    )
    close = (dr.norm(found.p - expected.p) < 1e-3) & (dr.dot(found.n, expected.n) > 0.9999)
    agree = dr.select(expected.is_valid(), hit.is_valid() & close, ~hit.is_valid())
    assert expected.is_valid().numpy().mean() > 0.1
    # Rays that graze an edge may take either facet.
    assert agree.numpy().mean() > 0.9995


@pytest.mark.parametrize("tilt", [(0, -4e-8), (-1e-6, 1e-7), (1e-5, -1e-5), (0, 0)])
def test_nearly_upright_rays_along_the_edges_of_facets_meet_the_face(tilt):
    """As from a sun that Blender has turned by a right angle, in single precision."""
    slab = slab_of(mi.TensorXf(0.3 + 0.02 * uneven((33, 33, 1))[..., 0]), place())
    x, y = np.meshgrid(*(np.linspace(-side / 2, side / 2, 33)[1:-1] for side in SIZE))
    ray = mi.Ray3f(mi.Point3f(x.ravel(), y.ravel(), 0.01), mi.Vector3f(*tilt, 1))
    assert slab.moves(slab.intersect(ray, mi.Bool(True))).numpy().all()


def tracer_for(tilt, slab=None, meshes=None):
    content = {"type": "scene", "light": beam(tilt), "wall": receiver("rectangle")}
    scene = mi.load_dict(content | (meshes or {}), optimize=False)
    wall = next(shape for shape in scene.shapes() if shape.id() == "wall")
    transport = Transport(
        Scene(scene).with_shapes([slab] if slab else []), SceneEmitters(scene), 4, 9, (wall,)
    )
    to_pixels = mi.Transform4f(place().translate([32, 32, 0]).scale(64 / 6))
    return LightTracer(transport, ReceiverSensor((wall,), to_pixels, Film(64, 64, 1))), mi.traverse(
        scene
    )


@pytest.mark.parametrize("tilt", [0, 25])
def test_image_and_gradient_agree_with_mitsubas_and_with_finite_differences(tilt):
    heights = 0.3 + 0.02 * uneven((24, 20, 1))[..., 0]
    ways = [uneven((24, 20, 1), phase)[..., 0] for phase in (1, 2, 3)]
    attached, meshes = mi.TensorXf(heights), face_and_rest(heights)
    dr.enable_grad(attached)
    slab = slab_of(attached, place())
    (fast, _), (general, params) = tracer_for(tilt, slab=slab), tracer_for(tilt, meshes=meshes)
    adjoint, paths = adjoint_image((64, 64, 1)), 2**18
    assert relative_error(fast.render(paths, 0).numpy(), general.render(paths, 0).numpy()) < 0.01

    dr.enable_grad(params["face.vertex_positions"])
    params.update()
    for tracer in (fast, general):
        tracer.backward(mi.TensorXf(adjoint), paths, 0)
    gradient = dr.grad(attached).numpy()
    by_vertex = dr.grad(params["face.vertex_positions"]).numpy().reshape(-1, 3)
    assert relative_error(gradient.ravel(), by_vertex[: heights.size, 2]) < 0.01

    def loss(values):
        tracer, _ = tracer_for(tilt, slab=slab_of(mi.TensorXf(values), place()))
        return np.sum(tracer.render(paths, 0).numpy() * adjoint, dtype=float)

    expected = [(loss(heights + 0.02 * way) - loss(heights - 0.02 * way)) / 0.04 for way in ways]
    assert relative_error(np.array([np.sum(gradient * way) for way in ways]), expected) < 0.05


def test_the_flat_back_adds_no_variance_to_the_gradient():
    """If it could be the pivot, only half of the paths would carry the gradient."""
    gradients = []
    for seed in range(4):
        heights = mi.TensorXf(0.3 + 0.02 * uneven((12, 10, 1))[..., 0])
        dr.enable_grad(heights)
        tracer, _ = tracer_for(0, slab=slab_of(heights, place()))
        tracer.backward(mi.TensorXf(adjoint_image((64, 64, 1))), 2**16, seed)
        gradients.append(dr.grad(heights).numpy())
    variance = np.var(gradients, axis=0, ddof=1).sum() / np.sum(np.mean(gradients, axis=0) ** 2)
    assert variance < 1e-4
