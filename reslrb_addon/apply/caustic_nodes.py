"""The two node groups that a bake puts into materials. Each takes a shader, and passes it on."""

import math
from typing import Any

import bpy

from ..stored.bake import CAUSTIC, SHADOW, SOFTNESS, STRENGTH, TINT, Bake
from .baked_rays import is_baked_ray
from .light_lookup import Frames, irradiance
from .node_builder import NodeBuilder

# The inputs of a Principled BSDF that set its diffuse colour, as a Diffuse BSDF would have them.
_AS_DIFFUSE = {
    "Metallic": 0,
    "Transmission Weight": 0,
    "Alpha": 1,
    "Roughness": 0,
    "IOR": 1,
    "Specular IOR Level": 0,
}


def new_bake(image: Any, frames: Frames, anchor: Any, parts: dict[str, Any]) -> Bake:
    builder, given = _group("ResLRB caustic light", has_surface=True)
    shadow, shadowed = _group("ResLRB shadow", has_surface=False)
    builder.tree[CAUSTIC] = parts
    bake = Bake(builder.tree)
    shadow.tree[SHADOW] = bake.token

    softness = _attribute(builder, SOFTNESS, "VIEW_LAYER")["Fac"]
    color = irradiance(builder, image, frames, anchor, given["Normal"], softness)
    for factor in (given["Color"], _control(builder, TINT), _control(builder, STRENGTH)):
        color = builder.vector_math("MULTIPLY", color, factor)
    strength = _attribute(builder, bake.receiver_mark, "OBJECT")["Fac"]
    for factor in (_diffuse_share(builder, given), 1 / math.pi):
        strength = builder.math("MULTIPLY", strength, factor)
    added = {0: given[0], 1: glow(builder, bake, color, strength)}
    builder.node("NodeGroupOutput", {0: builder.value("ShaderNodeAddShader", added)})

    is_piece = _attribute(shadow, bake.piece_mark, "OBJECT")["Fac"]
    is_dark = shadow.math("MULTIPLY", is_piece, is_baked_ray(shadow, frames, anchor))
    mix = shadow.value("ShaderNodeMixShader", {0: is_dark, 1: shadowed[0]})
    shadow.node("NodeGroupOutput", {0: mix})
    return bake


def glow(builder: NodeBuilder, bake: Bake, color: Any, strength: Any) -> Any:
    """A colour in a shader's place. An exporter would take an Emission node for the material's."""
    # The image's corners are empty, and one whose file is missing is purple all over.
    corner, user = builder.value("ShaderNodeCombineXYZ", {1: 1}), bake.lookup.image_user
    settings = {"image": bake.lookup.image, "extension": "EXTEND"}
    probe = builder.node("ShaderNodeTexImage", {"Vector": corner}, **settings)
    for name in ("frame_start", "frame_duration", "frame_offset", "use_auto_refresh"):
        setattr(probe.image_user, name, getattr(user, name))
    is_there = builder.math("LESS_THAN", probe.outputs["Color"], 0.01)
    strength = builder.math("MULTIPLY", builder.math("MAXIMUM", strength, 0), is_there)
    return builder.vector_math("MULTIPLY", color, strength)


def _group(name: str, has_surface: bool) -> tuple[NodeBuilder, Any]:
    """Also returns its inputs."""
    group: Any = bpy.data.node_groups.new(name, "ShaderNodeTree")
    for direction in ("INPUT", "OUTPUT"):
        group.interface.new_socket("Shader", in_out=direction, socket_type="NodeSocketShader")
    if has_surface:
        group.interface.new_socket("Color", socket_type="NodeSocketColor")
        for key, value in _AS_DIFFUSE.items():
            group.interface.new_socket(key, socket_type="NodeSocketFloat").default_value = value
        group.interface.new_socket("Normal", socket_type="NodeSocketVector").hide_value = True
    builder = NodeBuilder(group)
    return builder, builder.node("NodeGroupInput").outputs


def _attribute(builder: NodeBuilder, name: str, kind: str) -> Any:
    return builder.node("ShaderNodeAttribute", attribute_type=kind, attribute_name=name).outputs


def _control(builder: NodeBuilder, name: str) -> Any:
    """White in a scene that has no such property."""
    found = _attribute(builder, name, "VIEW_LAYER")
    return builder.vector_math("ADD", found["Color"], builder.math("SUBTRACT", 1, found["Alpha"]))


def _diffuse_share(builder: NodeBuilder, given: Any) -> Any:
    """What metal, glass, transparency and the gloss leave. A rough gloss rises less at the rim."""
    ior = given["IOR"]
    root = builder.math("DIVIDE", builder.math("SUBTRACT", ior, 1), builder.math("ADD", ior, 1))
    head_on = builder.math("MULTIPLY", root, root)
    # The Fresnel node takes the back of a face for the inside of glass.
    is_back = builder.node("ShaderNodeNewGeometry").outputs["Backfacing"]
    outer = builder.math("POWER", ior, builder.math("MULTIPLY_ADD", is_back, -2, 1))
    rise = builder.math("SUBTRACT", builder.value("ShaderNodeFresnel", {"IOR": outer}), head_on)
    gloss = builder.math(
        "MULTIPLY_ADD", rise, builder.math("SUBTRACT", 1, given["Roughness"]), head_on
    )
    gloss = builder.math(
        "MULTIPLY", gloss, builder.math("MULTIPLY", given["Specular IOR Level"], 2)
    )
    share = given["Alpha"]
    for taken in (gloss, given["Metallic"], given["Transmission Weight"]):
        left = builder.node(
            "ShaderNodeMath", {0: 1, 1: taken}, operation="SUBTRACT", use_clamp=True
        )
        share = builder.math("MULTIPLY", share, left.outputs[0])
    return share
