"""Time and memory of exporting a smooth mesh: `python benchmarks/export.py TRIANGLES`.

Runs on Blender's Python module, so it shares no code with the other benchmarks.
"""

import json
import math
import os
import sys
import time
import tracemalloc
from importlib import import_module
from pathlib import Path

import bpy

ROOT = Path(__file__).resolve().parents[1]


def main(triangles):
    bpy.ops.wm.read_homefile(use_empty=True)
    sys.path.insert(0, str(ROOT.parent))
    import_module(ROOT.name).register()
    export = import_module(f"{ROOT.name}.reslrb_addon.to_job.bake")
    bpy.ops.reslrb.add_setup()
    side = round(math.sqrt(triangles / 2))
    bpy.ops.mesh.primitive_grid_add(x_subdivisions=side, y_subdivisions=side, location=(0, 0, -1))
    bpy.ops.object.shade_smooth()

    # Python's and NumPy's memory: the process would reuse what building the mesh has freed.
    tracemalloc.start()
    started = time.process_time()
    inputs = export.trace_job(bpy.context, 1).export_context.inputs
    return {
        "seconds": time.process_time() - started,
        "peak_mb": tracemalloc.get_traced_memory()[1] / 1e6,
        "job_mb": sum(map(len, inputs.values())) / 1e6,
    }


print(json.dumps(main(int(sys.argv[1]))), flush=True)
os._exit(0)  # the bpy module can hang while Python shuts down
