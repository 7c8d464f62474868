"""Print a Python that bpy has wheels for, or nothing."""

import subprocess
import sys
from contextlib import suppress

CHECK = "import sys; sys.exit(sys.version_info[:2] not in ((3, 11), (3, 13)))"

for python in (sys.executable, "python3.11", "python3.13"):
    with suppress(OSError):
        if subprocess.run([python, "-c", CHECK], capture_output=True).returncode == 0:
            print(python)
            break
