"""Blender's entry point. The imports wait, so that tools without bpy can read this folder."""


def register() -> None:
    from .reslrb_addon import ui

    ui.register()


def unregister() -> None:
    from .reslrb_addon import ui

    ui.unregister()
