"""The light that Mitsuba's own `ptracer` finds in a frame, for the meshes that Blender shows.

The frame is a translucent sheet that is photographed from behind, where nothing is in the way.
Only the key light shines. Each pass takes another point of it, which gives it its size.
"""

import numpy as np

import reslrb_core

PASSES, PATHS = 32, 2**20
_TEXELS = 64


def light_in_frame(surfaces, light, frame, shape):
    """`surfaces` holds corners, normals and indices by triangle. The top row comes first."""
    reslrb_core.register()
    import mitsuba as mi

    centre, right = np.array(frame["centre"]), np.array(frame["right"])
    width, normal = np.linalg.norm(right), _unit(np.cross(right, frame["up"]))
    up, half = np.cross(normal, right) / width, np.array([1, shape[0] / shape[1], 1]) * width / 2
    is_before = ((surfaces["corners"] - centre) @ normal).max(axis=1) > 1e-3 * width
    place = mi.ScalarTransform4f
    sheet = place().look_at(centre, centre + normal, up).scale(half.tolist())
    film = {"type": "hdrfilm", "width": shape[1], "height": shape[0], "rfilter": {"type": "box"}}
    scene = {
        "type": "scene",
        "frame": {
            "type": "rectangle",
            "to_world": sheet,
            "bsdf": {"type": "principledthin", "base_color": 1.0, "diff_trans": 2.0},
        },
        "camera": {
            "type": "perspective",
            "to_world": place().look_at(centre - normal * width / 2, centre, up),
            "fov": 90,
            "far_clip": width,
            "film": film,
        },
    }
    for index in np.unique(surfaces["indices"][is_before]):
        chosen = is_before & (surfaces["indices"] == index)
        scene[f"mesh{len(scene)}"] = _mesh(
            mi, *(surfaces[k][chosen] for k in ("corners", "normals")), index
        )
    piece = surfaces["corners"][surfaces["indices"] >= 0].reshape(-1, 3)
    corners = [centre + x * right / 2 + y * up * half[1] for x in (-1, 1) for y in (-1, 1)]
    lit = np.concatenate([piece[::17], corners])
    integrator = mi.load_dict({"type": "ptracer", "max_depth": 10, "rr_depth": 99})
    total = 0
    for number in range(PASSES):
        # A spiral covers the light's disc evenly.
        spot = ((number + 0.5) / PASSES) ** 0.5 * np.exp(1j * number * np.pi * (3 - 5**0.5))
        emitter = (_sun if light["kind"] == "sun" else _lamp)(mi, light, lit, spot)
        loaded = mi.load_dict(scene | {"light": emitter})
        samples = PATHS // (shape[0] * shape[1])
        total += np.array(mi.render(loaded, integrator=integrator, spp=samples, seed=number))
    return total[:, ::-1].mean(axis=2)


def _mesh(mi, corners, normals, index):
    glass = {"type": "dielectric", "int_ior": float(index), "ext_ior": 1.0}
    opaque = {"type": "conductor"} if index == 0 else {"type": "diffuse", "reflectance": 0.0}
    properties = mi.Properties()
    properties["bsdf"] = mi.load_dict(glass if index > 0 else opaque)
    count = len(corners)
    mesh = mi.Mesh("mesh", 3 * count, count, props=properties, has_vertex_normals=True)
    parameters = mi.traverse(mesh)
    parameters.update({"vertex_positions": corners.ravel(), "faces": np.arange(3 * count)})
    # Apart, since new positions make Mitsuba compute the normals again.
    parameters.update({"vertex_normals": _unit(normals).ravel()})
    return mesh


def _sun(mi, light, lit, spot):
    axes = _axes(light["direction"])
    tilt = np.tan(np.radians(light["angle"]) / 2) * np.array([spot.real, spot.imag])
    axes = _axes(axes[2] + tilt @ axes[:2])
    low, high = (lit @ axes.T).min(axis=0), (lit @ axes.T).max(axis=0)
    pose = np.eye(4)
    pose[:3, :3] = axes.T * [*(high - low)[:2] * 0.51, 1]
    pose[:3, 3] = [*(low + high)[:2] / 2, 2 * low[2] - high[2]] @ axes
    beam = {"type": "directionalarea", "radiance": 1.0}
    return {"type": "rectangle", "to_world": mi.ScalarTransform4f(pose), "light": beam}


def _lamp(mi, light, lit, spot):
    """A projector, whose slide is the spot's falloff."""
    position = np.array(light["position"])
    axes = _axes(_unit(lit - position).mean(axis=0))
    seen = (lit - position) @ axes.T
    reach = 1.02 * np.abs(seen[:, :2] / seen[:, 2:]).max()
    x, y = np.meshgrid(*[np.linspace(reach, -reach, _TEXELS)] * 2)
    ways = _unit(np.dstack([x, y, np.ones_like(x)]))
    slide = ways[..., 2] ** 3
    if cone := light["cone"]:
        edge = np.cos(np.radians(cone["angle"]) / 2)
        inside = (ways @ axes @ _unit(cone["direction"]) - edge) / (1 - edge)
        share = np.clip(inside / max(cone["blend"], 1e-6), 0, 1)
        slide *= share**2 * (3 - 2 * share)
    pose = np.eye(4)
    pose[:3] = np.c_[
        axes.T, position + light["radius"] * np.array([spot.real, spot.imag]) @ axes[:2]
    ]
    return {
        "type": "projector",
        "to_world": mi.ScalarTransform4f(pose),
        "fov": float(2 * np.degrees(np.arctan(reach))),
        "irradiance": {"type": "bitmap", "data": mi.TensorXf(slide[..., None]), "raw": True},
    }


def _axes(direction):
    """By row, right-handed, with the direction last."""
    z = _unit(direction)
    x = _unit(np.cross(np.eye(3)[np.argmin(np.abs(z))], z))
    return np.array([x, np.cross(z, x), z])


def _unit(vectors):
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-30)
