"""Whether a material's nodes can be learnt, and whether they are still those that were."""

import hashlib
from collections.abc import Iterator
from typing import Any

import bpy

from ..stored.bake import is_ours
from .nodes import Node, output_of

_MIRROR, _SHARPEST = 0.05, 0.12
_GLOSSY = ("BSDF_GLOSSY", "BSDF_ANISOTROPIC", "BSDF_METALLIC")
_TRANSMITTING = (
    "BSDF_GLASS",
    "BSDF_REFRACTION",
    "BSDF_TRANSLUCENT",
    "BSDF_TRANSPARENT",
    "SUBSURFACE_SCATTERING",
    "BSDF_RAY_PORTAL",
    "HOLDOUT",
)
_CLOSED = {"Transmission Weight": 0, "Subsurface Weight": 0, "Alpha": 1}
_PARTS = ("color_ramp", "elements", "mapping", "curves", "points", "texture_mapping")


def why_not_learnable(material: Any) -> str | None:
    """Why it cannot be learnt, to follow its name."""
    output = output_of(material)
    if output and (volume := output.source("Volume")):
        return f'has a volume ("{volume.name}"). Disconnect it'
    shaders = list(_shaders(output.source("Surface"))) if output else []
    if not shaders:
        return "has no surface shader. Give it one"
    for shader in shaders:
        if _emits(shader):
            return f'emits light ("{shader.name}"). Set the emission to zero'
        if _transmits(shader):
            return f'lets light in ("{shader.name}"), and only reflection can be. Make it opaque'
    if all(map(_is_mirror, shaders)):
        return "is a perfect mirror, which needs no network. Leave it as it is, or make it rougher"
    return None


def too_sharp(material: Any) -> list[str]:
    """The shaders whose highlights will come out blurred."""
    output = output_of(material)
    return [
        shader.name
        for shader in _shaders(output and output.source("Surface"))
        if (
            shader.type in (*_GLOSSY, "BSDF_PRINCIPLED")
            and _is_below(shader, "Roughness", _SHARPEST)
        )
        or (_differs(shader, "Coat Weight", 0) and _is_below(shader, "Coat Roughness", _SHARPEST))
    ]


def fingerprint(material: Any) -> str:
    """Of the nodes that lead to its output. Their names and places do not count."""
    output = output_of(material)
    return _digest(output.node, {}) if output else ""


def _shaders(shader: Node | None) -> Iterator[Node]:
    if shader and shader.type == "MIX_SHADER":
        for index, unused_at in ((1, 1), (2, 0)):
            if shader.source(0) or min(max(shader.number(0), 0), 1) != unused_at:
                yield from _shaders(shader.source(index))
    elif shader and shader.type == "ADD_SHADER":
        for index in (0, 1):
            yield from _shaders(shader.source(index))
    elif shader:
        yield shader


def _emits(shader: Node) -> bool:
    if shader.type == "BSDF_PRINCIPLED":
        return all(_differs(shader, f"Emission {key}", 0) for key in ("Color", "Strength"))
    # A colour in place of a shader is shown as an emission.
    return not shader.type.startswith("BSDF") and shader.type not in _TRANSMITTING


def _transmits(shader: Node) -> bool:
    return shader.type in _TRANSMITTING or any(_differs(shader, *each) for each in _CLOSED.items())


def _is_mirror(shader: Node) -> bool:
    is_metal = shader.type == "BSDF_PRINCIPLED" and not _differs(shader, "Metallic", 1)
    return (is_metal or shader.type in _GLOSSY) and _is_below(shader, "Roughness", _MIRROR)


def _differs(shader: Node, key: str, value: float) -> bool:
    return key in shader.node.inputs and bool(shader.source(key) or shader.number(key) != value)


def _is_below(shader: Node, key: str, value: float) -> bool:
    return not shader.source(key) and shader.number(key) < value


def _digest(node: Any, known: dict[int, str]) -> str:
    if node.as_pointer() not in known:
        known[node.as_pointer()] = ""  # a loop of links ends here
        facts = [node.type, node.mute, _settings(node, bpy.types.ShaderNode)]
        facts += [
            _plain(each.default_value) for each in node.outputs if node.type in ("RGB", "VALUE")
        ]
        for socket in node.inputs:
            links = _links_to(socket)
            facts += [
                (each.from_socket.identifier, _digest(each.from_node, known)) for each in links
            ]
            facts += [] if links else [_plain(getattr(socket, "default_value", None))]
        if node.type == "GROUP" and node.node_tree:
            facts += [_digest(n, known) for n in node.node_tree.nodes if n.type == "GROUP_OUTPUT"]
        if image := getattr(node, "image", None):
            facts += [
                bpy.path.basename(image.filepath),
                image.colorspace_settings.name,
                image.is_dirty,
            ]
            facts += [image.packed_file and image.packed_file.size, _plain(image.generated_color)]
        known[node.as_pointer()] = hashlib.sha256(repr(facts).encode()).hexdigest()
    return known[node.as_pointer()]


def _links_to(socket: Any) -> list[Any]:
    """As they are without a bake."""
    return [
        link
        for each in socket.links
        if not each.is_muted
        for link in (_links_to(each.from_node.inputs[0]) if is_ours(each.from_node) else [each])
    ]


def _settings(struct: Any, base: Any = None) -> list[object]:
    found: list[object] = []
    for setting in struct.bl_rna.properties:
        name, value = setting.identifier, getattr(struct, setting.identifier)
        if name in _PARTS and setting.type in ("POINTER", "COLLECTION"):
            found += map(_settings, value if setting.type == "COLLECTION" else [value])
        elif not (
            setting.type in ("POINTER", "COLLECTION")
            or name == "select"
            or (base and name in base.bl_rna.properties)
        ):
            found.append(_plain(value))
    return found


def _plain(value: Any) -> object:
    if isinstance(value, set):
        return sorted(value)
    return tuple(value) if hasattr(value, "__len__") else value
