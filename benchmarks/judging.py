"""Asking the referee, which is a program of its own. RAYS makes it quicker, and harsher."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np

REFEREE = Path(__file__).with_name("referee")


def refereed(mesh, rig, picture, polish, *flags):
    """A polish of 0 is a piece that is rendered with smooth shading."""
    flags = (*flags, "--rays", os.environ.get("RAYS", 4096))
    finish = ["--polish", polish] if polish else ["--smooth"]
    command = [sys.executable, REFEREE / "referee.py", mesh, rig, picture, *finish, *flags]
    return json.loads(subprocess.check_output(list(map(str, command))))


def rig_of(folder, aspect=1):
    """The tables of a rig with a ready-made setup's sun and glass, and its report's frame."""
    job, report = (json.loads((folder / f"{n}.json").read_text()) for n in ("job", "report"))
    (sun,), (frame,) = job["lights"], report["frames"]
    right = np.array(frame["right"])
    down = -np.multiply(frame["up"], np.linalg.norm(right) / aspect)
    return {
        "light": {
            "kind": "parallel",
            "direction": sun["direction"],
            "angular_diameter": sun["angle"],
        },
        "material": {"kind": "glass", "ior": job["objects"][0]["materials"][0]["ior"]},
        "frame": {"top_left": frame["centre"] - (right + down) / 2, "right": right, "down": down},
    }


def rig_text(tables):
    return "\n".join(
        line
        for name, table in tables.items()
        for line in (
            f"[{name}]",
            *(f"{key} = {json.dumps(value, default=list)}" for key, value in table.items()),
        )
    )


def shot_refereed(folder, picture, ending=""):
    """Of the scenes that dump.py has written to `folder`."""
    scenes = folder / f"before{ending}.npz", folder / f"after{ending}.npz"
    flags = "--rays", os.environ.get("RAYS", 3072), "--picture", folder / f"pair{ending}.png"
    command = [sys.executable, REFEREE / "shot.py", *scenes, picture, *flags]
    return json.loads(subprocess.check_output(list(map(str, command))))
