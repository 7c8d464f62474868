"""Handing new objects to the artist."""

from typing import Any


def select(context: Any, objects: list[Any]) -> None:
    if context.mode == "OBJECT":
        context.view_layer.update()
        for each in context.view_layer.objects:
            each.select_set(each in objects)
        context.view_layer.objects.active = objects[-1]
