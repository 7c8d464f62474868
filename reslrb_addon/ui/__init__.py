"""Properties, operators and the panel."""

import bpy

from .operators import RESLRB_OT_cancel, RESLRB_OT_optimize
from .panel import RESLRB_PT_optimize
from .properties import ReslrbSettings
from .state import state

_CLASSES = (ReslrbSettings, RESLRB_OT_optimize, RESLRB_OT_cancel, RESLRB_PT_optimize)


@bpy.app.handlers.persistent  # type: ignore[untyped-decorator]
def _forget(*_: object) -> None:
    state.reset()


def register() -> None:
    for each in _CLASSES:
        bpy.utils.register_class(each)
    bpy.types.Scene.reslrb = bpy.props.PointerProperty(type=ReslrbSettings)  # type: ignore[attr-defined, func-returns-value]
    bpy.app.handlers.load_pre.append(_forget)


def unregister() -> None:
    state.reset()
    bpy.app.handlers.load_pre.remove(_forget)
    del bpy.types.Scene.reslrb  # type: ignore[attr-defined]
    for each in reversed(_CLASSES):
        bpy.utils.unregister_class(each)
