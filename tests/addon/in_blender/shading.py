"""Materials as the job gets them, and as Cycles renders them."""

import math
from contextlib import suppress
from dataclasses import asdict

import bpy
import lighting
import numpy as np
from mathutils import Matrix

import commissions
import studio

OPS = bpy.ops
AMBER = (0.9, 0.42, 0.06, 1)


def exported(material):
    context = studio.module("reslrb_addon.to_job.context").ExportContext()
    export = studio.module("reslrb_addon.to_job.material").export_material
    shading = export(material, bpy.context.scene, context)
    return asdict(shading) | {"warnings": context.warnings}


def with_shader(kind, **inputs):
    """A material, and its one shader. A volume lies within glass that does nothing."""
    material = bpy.data.materials.new("Tested")
    shader = studio.shade(material, kind, **inputs)
    if "Volume" in kind:
        studio.shade(material, "ShaderNodeBsdfRefraction", IOR=1)
        tree = material.node_tree
        tree.links.new(shader.outputs[0], tree.get_output_node("ALL").inputs["Volume"])
    shader.label = "Our node"
    return material, shader


def shader_kinds():
    tree = with_shader("ShaderNodeEmission")[0].node_tree
    for kind in dir(bpy.types):
        with suppress(RuntimeError):
            outputs = tree.nodes.new(kind).outputs if kind.startswith("ShaderNode") else ()
            if any(each.type == "SHADER" for each in outputs):
                yield kind


# Settings under which each input of a shader has a part to play.
_PRINCIPLED = ({}, {"Metallic": 1}, {"Transmission_Weight": 1})


def changes(shader):
    """Makes each in turn, and gives its name."""
    for socket in (each for each in shader.inputs if each.enabled and each.type != "SHADER"):
        before = socket.default_value
        before = before[:] if socket.type in ("RGBA", "VECTOR") else before
        if socket.type == "BOOLEAN":
            socket.default_value = not before
        elif socket.type != "STRING":
            socket.default_value = np.multiply(before, 0.5) + 0.2
        if not socket.hide_value and socket.type != "STRING":
            yield f"{socket.name} set"
        socket.default_value = before
        if socket.type != "STRING":
            noise = shader.id_data.nodes.new("ShaderNodeTexWhiteNoise")
            shader.id_data.links.new(noise.outputs["Color"], socket)
            yield f"{socket.name} linked"
            shader.id_data.nodes.remove(noise)
    for menu in shader.bl_rna.properties:
        if menu.type == "ENUM" and menu.identifier not in bpy.types.Node.bl_rna.properties:
            before = getattr(shader, menu.identifier)
            for item in (each for each in menu.enum_items if each.identifier != before):
                setattr(shader, menu.identifier, item.identifier)
                yield f"{menu.identifier} {item.identifier}"
            setattr(shader, menu.identifier, before)


def passed_over():
    """Of all changes to all shaders: those that leave the job as it is, and draw no warning.

    For each, how much it changes a ball in Cycles.
    """
    OPS.wm.read_homefile(use_empty=True)
    OPS.mesh.primitive_uv_sphere_add(segments=12, ring_count=8)
    ball = bpy.context.object
    ball.data.materials.append(None)
    commissions.light("SUN", (1, 1, 1), (0, 0, 0), 3, angle=0.5)
    commissions.plane("Backdrop", 4).location.z = -1.1
    count, silent = 0, {}

    def render():
        return studio.photograph(Matrix.Translation((0, 0, 2)), 2, 6, 4, bounces=3)

    for kind in shader_kinds():
        for inputs in _PRINCIPLED if kind == "ShaderNodeBsdfPrincipled" else [{}]:
            ball.active_material, shader = with_shader(kind, **inputs)
            plain = exported(ball.active_material)
            if any("Our node" in each for each in plain["warnings"]):
                count += 1
                continue
            seen = render()
            for change in changes(shader):
                count += 1
                if exported(ball.active_material) == plain:
                    silent[f"{kind} {inputs}: {change}"] = np.abs(render() - seen).mean() / max(
                        seen.mean(), 0.01
                    )
    return {"count": count, "silent": silent}


def unknown_input():
    """As a later Blender may add one."""
    module = studio.module("reslrb_addon.to_job.shader_inputs")
    del module._NEUTRAL["Coat Weight"]
    return exported(with_shader("ShaderNodeBsdfPrincipled")[0])["warnings"]


def volumes():
    """What 0.4 units of each let through in Cycles, with what is exported. A unit is 10 mm."""
    OPS.wm.read_homefile(use_empty=True)
    scene = bpy.context.scene
    scene.unit_settings.scale_length, scene.world = 0.01, bpy.data.worlds.new("White")
    studio.shade(scene.world, "ShaderNodeBackground", Color=(1, 1, 1, 1))
    block = commissions.box("Block", (2, 2, 0.4), (0, 0, 0), commissions.glass())
    absorption, black = {"Color": AMBER, "Density": 4}, (0, 0, 0, 1)
    cases = {
        "absorption": with_shader("ShaderNodeVolumeAbsorption", **absorption)[0],
        "principled": with_shader(
            "ShaderNodeVolumePrincipled", Color=black, Absorption_Color=AMBER, Density=4
        )[0],
    }
    if hasattr(bpy.types, "ShaderNodeVolumeCoefficients"):
        cases["coefficients"], _ = with_shader(
            "ShaderNodeVolumeCoefficients",
            Absorption_Coefficients=(1, 2, 3),
            Scatter_Coefficients=(0, 0, 0),
        )
    for name, kind in (("mixed", "ShaderNodeMixShader"), ("added", "ShaderNodeAddShader")):
        cases[name], first = with_shader("ShaderNodeVolumeAbsorption", **absorption)
        both = studio.feed(first.id_data.get_output_node("ALL"), "Volume", kind)
        first.id_data.links.new(first.outputs[0], both.inputs[-2])
        studio.feed(both, -1, "ShaderNodeVolumeAbsorption")
    cases["bare"], volume = with_shader("ShaderNodeVolumeAbsorption", **absorption)
    tree = volume.id_data
    tree.links.remove(tree.get_output_node("ALL").inputs["Surface"].links[0])
    found = {}
    for name, block.active_material in cases.items():
        seen = studio.photograph(Matrix.Translation((0, 0, 1)), 1, 4, 256).mean(axis=(0, 1))
        found[name] = exported(block.active_material) | {"seen": seen}
    return found


def volumes_left_out():
    found = {
        name: exported(with_shader(f"ShaderNodeVolume{kind}", **inputs)[0])
        for name, kind, inputs in (
            ("scatters", "Scatter", {}),
            ("scatters too", "Principled", {}),
            ("emits", "Principled", {"Color": (0, 0, 0, 1), "Emission_Strength": 1}),
        )
    }
    studio.new_setup()
    amber = with_shader("ShaderNodeVolumeAbsorption", Color=AMBER)[0]
    commissions.plane("Puddle", 0.1, amber).location.z = 1
    commissions.box("Split", (0.1,) * 3, (0, 0, 2), amber).modifiers.new("Split", "EDGE_SPLIT")
    export = studio.exported_design()
    absorbs = {
        n: any(export.job.object_named(n).materials[0].absorption) for n in ("Puddle", "Split")
    }
    return found | {"open": {"warnings": export.export_context.warnings, "absorbs": absorbs}}


def mixed_with_transparent():
    """Glass as artists make it for Cycles, for each place of the slider that a link hides."""

    def by_ray(mix, output):
        path = mix.id_data.nodes.new("ShaderNodeLightPath")
        mix.id_data.links.new(path.outputs[output], mix.inputs[0])

    def by_two_rays(mix, _):
        either = studio.feed(mix, 0, "ShaderNodeMath", operation="MAXIMUM")
        path = studio.feed(either, 0, "ShaderNodeLightPath")
        for index, output in enumerate(("Is Shadow Ray", "Is Diffuse Ray")):
            mix.id_data.links.new(path.outputs[output], either.inputs[index])

    found = []
    for link, output, glass_at in (
        (by_ray, "Is Shadow Ray", 1),
        (by_ray, "Is Camera Ray", 2),
        (by_two_rays, None, 1),
        (lambda mix, _: studio.feed(mix, 0, "ShaderNodeTexNoise"), None, 2),
    ):
        for slider in (0, 0.5, 1):
            material, mix = with_shader("ShaderNodeMixShader")
            mix.inputs[0].default_value = slider
            studio.feed(mix, glass_at, "ShaderNodeBsdfGlass").inputs["IOR"].default_value = 1.6
            studio.feed(mix, 3 - glass_at, "ShaderNodeBsdfTransparent")
            link(mix, output)
            found.append(exported(material))
    return found


def patterns():
    found = []
    for kind in ("ShaderNodeValToRGB", "ShaderNodeTexChecker"):
        material, shader = with_shader("ShaderNodeBsdfDiffuse")
        studio.feed(shader, "Color", kind)
        found.append(exported(material))
    return found


def worlds():
    """The radiance of one whose backdrop is for the camera alone, and of a bare colour."""
    studio.new_setup()
    world = bpy.context.scene.world = bpy.data.worlds.new("World")
    mix = studio.shade(world, "ShaderNodeMixShader")
    mix.inputs[0].default_value = 1
    studio.feed(mix, 0, "ShaderNodeLightPath")
    for index, level in ((1, 0.25), (2, 1)):
        studio.feed(mix, index, "ShaderNodeBackground").inputs[0].default_value = (level,) * 4
    found = [studio.exported_design().job.lights[-1].radiance]
    studio.shade(world, "ShaderNodeRGB").outputs[0].default_value = (0.5, 0.25, 0, 1)
    return [*found, studio.exported_design().job.lights[-1].radiance]


def head_on():
    """What a sheet of each reflects of a white sky in Cycles, and what it lets through."""
    OPS.wm.read_homefile(use_empty=True)
    sheet, lamp = commissions.plane("Sheet", 2, commissions.glass()), commissions.plane("Lamp", 9)
    studio.paint(lamp, "ShaderNodeEmission")
    cases = {"glass": with_shader("ShaderNodeBsdfGlass", Color=AMBER, IOR=2)[0]}
    if hasattr(bpy.types, "ShaderNodeBsdfMetallic"):
        for kind in ("F82", "PHYSICAL_CONDUCTOR"):
            cases[kind], shader = with_shader("ShaderNodeBsdfMetallic", Roughness=0)
            shader.fresnel_type = kind
    clear = {"Base_Color": AMBER, "Roughness": 0, "Transmission_Weight": 1}
    material, shader = with_shader("ShaderNodeBsdfPrincipled", **clear)
    if "Thin Wall" in shader.inputs:
        cases["thin"], shader.inputs["Thin Wall"].default_value = material, True
    found = {}
    for name, sheet.active_material in cases.items():
        found[name] = exported(sheet.active_material)
        for key, lamp.location.z in (("reflected", 2), ("passed", -2)):
            light = studio.photograph(Matrix.Translation((0, 0, 1)), 1, 4, 1024)
            found[name][key] = light.mean(axis=(0, 1))
    return found


def in_aces():
    """Under an orange lamp and a pane with a picture on it: the wall as it is lit, and baked."""
    if bpy.app.version < (5,):
        return None
    wall = lighting.new_wall()
    OPS.wm.set_working_color_space(working_space="ACEScg")
    lighting.light("SUN", rotation=(0, 0, 0), angle=0, energy=math.pi, color=(1, 0.35, 0.08))
    tint = studio.paint(pane := commissions.plane("Gel", 3), "ShaderNodeBsdfTransparent")
    image = studio.image_of(np.full((8, 8, 3), (0.9, 0.8, 0.3)))
    studio.feed(tint, "Color", "ShaderNodeTexImage", image=image)
    pane.location.z, above = 1, Matrix.Translation((0, 0, 1e-3))
    lit = studio.photograph(above, 1, 4, 16).mean(axis=(0, 1))
    lighting.add_pane()
    bpy.context.scene.frame_end = 2
    OPS.reslrb.bake(animation=True)
    bpy.data.batch_remove([each for each in bpy.context.scene.objects if each != wall])
    return {"lit": lit, "baked": studio.photograph(above, 1, 4, 16).mean(axis=(0, 1))}
