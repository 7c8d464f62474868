"""Finding and naming the objects of a Mitsuba scene, those inside other objects too."""

from __future__ import annotations

import mitsuba as mi


def materials(params: mi.SceneParameters) -> list[mi.BSDF]:
    return [node for node in params.hierarchy if isinstance(node, mi.BSDF)]


def media(params: mi.SceneParameters, sensor: mi.Sensor) -> list[mi.Medium]:
    found = [node for node in params.hierarchy if isinstance(node, mi.Medium)]
    around = sensor.get_medium()
    return found if around is None or around in found else [*found, around]


def label(node: mi.Object) -> str:
    is_named = node.id() and not node.id().startswith("_unnamed")
    return f'"{node.id()}" ({node.class_name()})' if is_named else node.class_name()
