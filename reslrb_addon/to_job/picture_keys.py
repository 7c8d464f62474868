"""Pictures that are keyed on frames. Between two keys, the one morphs into the other."""

from typing import Any

_PICTURE = ("target", "text", "font", "invert")


def key_picture(scene: Any) -> None:
    """The panel's, on the present frame."""
    settings = scene.reslrb
    keys = settings.picture_keys
    key = next((each for each in keys if each.frame == scene.frame_current), None) or keys.add()
    key.frame = scene.frame_current
    for name in _PICTURE:
        setattr(key, name, getattr(settings, name))


def pictures_on(scene: Any, frame: int) -> tuple[list[Any], float]:
    """The settings of the first picture, or those of two keys with how far the morph has got."""
    keys = sorted(scene.reslrb.picture_keys, key=lambda each: each.frame)
    earlier, later = [k for k in keys if k.frame <= frame], [k for k in keys if k.frame > frame]
    if not (earlier and later):
        return earlier[-1:] or later[:1] or [scene.reslrb], 0
    start, end = earlier[-1], later[0]
    if start.frame == frame or all(getattr(start, n) == getattr(end, n) for n in _PICTURE):
        return [start], 0
    # It eases in and out, as Blender's own keys do.
    time = (frame - start.frame) / (end.frame - start.frame)
    return [start, end], time**2 * (3 - 2 * time)
