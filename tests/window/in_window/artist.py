"""An artist's hands and eyes, in a Blender that has a window. Each step yields its seconds."""

import json
import os
import shutil
import sys
import time
import traceback
from importlib import import_module
from pathlib import Path

import bpy

FOLDER = Path(sys.argv[-1])
SIDEBAR_WIDTH = 280
seen = {}


def ui(name):
    return import_module(f"bl_ext.user_default.reslrb.reslrb_addon.ui.{name}")


def state():
    return ui("state").state


def window():
    return bpy.context.window_manager.windows[0]


def view():
    return next(area for area in window().screen.areas if area.type == "VIEW_3D")


def sidebar():
    return next(region for region in view().regions if region.type == "UI")


def hover(x, y):
    window().event_simulate("MOUSEMOVE", "NOTHING", x=x, y=y)
    yield 0.02


def press(key, x=600, y=300, **modifiers):
    yield from hover(x, y)
    for value in ("PRESS", "RELEASE"):
        window().event_simulate(key, value, x=x, y=y, **modifiers)
        yield 0.02


def click(operator, across=0.5):
    """Blender tells no one where its buttons are, but Ctrl-C over one copies its operator."""
    x = sidebar().x + int(across * SIDEBAR_WIDTH)
    top = sidebar().y + sidebar().height
    for y in range(top - 40, sidebar().y, -14):
        bpy.context.window_manager.clipboard = ""
        yield from press("C", x, y, ctrl=True)
        if bpy.context.window_manager.clipboard.startswith(f"bpy.ops.reslrb.{operator}("):
            yield from press("LEFTMOUSE", x, y)
            yield 0.3
            return
    raise AssertionError(f"the panel has no button for {operator}")


def scroll_down():
    x, y = sidebar().x + 8, sidebar().y + sidebar().height // 2
    yield from hover(x, y)
    for _ in range(12):
        window().event_simulate("WHEELDOWNMOUSE", "PRESS", x=x, y=y)
        yield 0.1


def until(condition):
    deadline = time.monotonic() + 600
    while not condition():
        assert time.monotonic() < deadline, state()
        yield 0.1


def screenshot(name, settle=1.5, moves_away=True):
    if moves_away:
        yield from hover(300, 8)
    view().tag_redraw()
    yield settle
    shutil.copy(FOLDER / "Xvfb_screen0", FOLDER / f"{name}.xwd")


def open_sidebar():
    bpy.data.batch_remove(list(bpy.data.objects))
    view().spaces.active.show_region_ui = True
    yield 1
    sidebar().active_panel_category = "Caustic"
    view().tag_redraw()
    yield 1


def perform(steps):
    """Then Blender ends, and leaves what was `seen`."""

    def tick():
        try:
            return next(steps)
        except StopIteration:
            pass
        except Exception:
            seen["failure"] = traceback.format_exc()
            shutil.copy(FOLDER / "Xvfb_screen0", FOLDER / "failure.xwd")
        (FOLDER / "seen.json").write_text(json.dumps(seen))
        os._exit(0)

    bpy.app.timers.register(tick, first_interval=2, persistent=True)
