"""What scripts and .blend files may rely on, a fact to a line. A release may only add lines."""

import bpy


def facts():
    return [*operators(), *properties_of(bpy.context.scene.reslrb.bl_rna, "scene.reslrb")]


def operators():
    for name in dir(bpy.ops.reslrb):
        yield f"bpy.ops.reslrb.{name}"
        yield from properties_of(getattr(bpy.ops.reslrb, name).get_rna_type(), f"reslrb.{name}()")


def properties_of(struct, path):
    for each in struct.properties:
        name = f"{path}.{each.identifier}"
        if each.identifier == "rna_type":
            continue
        if each.type in ("POINTER", "COLLECTION"):
            is_list = each.type == "COLLECTION"
            yield f"{name}: {'a list' if is_list else each.fixed_type.identifier}"
            if is_list:
                yield from properties_of(each.fixed_type, f"{name}[]")
        elif each.type == "ENUM":
            yield f"{name}: {sorted(each.default_flag) if each.is_enum_flag else each.default}"
            yield from (f"{name}: {item.identifier} is {item.value}" for item in each.enum_items)
        else:
            yield f"{name}: {each.type} {each.default!r}"


def without_tooltips():
    """The buttons, settings and choices that have none."""
    operators = (getattr(bpy.ops.reslrb, name).get_rna_type() for name in dir(bpy.ops.reslrb))
    addon = bpy.context.preferences.addons["bl_ext.user_default.reslrb"]
    found = []
    for struct in [bpy.context.scene.reslrb.bl_rna, addon.preferences.bl_rna, *operators]:
        settings = [each for each in struct.properties if each.is_runtime and not each.is_hidden]
        choices = [item for each in settings if each.type == "ENUM" for item in each.enum_items]
        buttons = [struct] * struct.identifier.startswith("RESLRB_OT")
        found += [each.identifier for each in buttons + settings + choices if not each.description]
    return found
