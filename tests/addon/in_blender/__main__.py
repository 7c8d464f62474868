"""What the add-on's tests do inside Blender: `python in_blender ANSWER MODULE.FUNCTION ARGUMENTS`.

Each function returns plain data for a test to judge.
"""

import json
import os
import sys
import traceback
from importlib import import_module
from pathlib import Path

import bpy

from studio import EXTENSION

# After an error, too, Python must not shut down: see the last line.
sys.excepthook = lambda *error: (traceback.print_exception(*error), sys.stderr.flush(), os._exit(1))
answer, name, *arguments = sys.argv[1:]
module, function = name.split(".")
if function != "install":
    # Not by reading the preferences, which crashes bpy 4.2.0.
    bpy.ops.preferences.addon_enable(module=EXTENSION)
result = getattr(import_module(module), function)(*arguments)
Path(answer).write_text(json.dumps(result, default=lambda array: array.tolist()))
sys.stdout.flush()
# The bpy module can hang or crash while Python shuts down.
os._exit(0)
