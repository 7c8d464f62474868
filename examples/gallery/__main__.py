import sys
from pathlib import Path

import reslrb_core

from .rows import ROWS

if len(sys.argv) < 3 or sys.argv[1] not in ROWS or Path(sys.argv[2]).exists():
    sys.exit(f"Give one of these names, a new folder, and optionally a quality: {', '.join(ROWS)}")
name, folder, quality = [*sys.argv[1:], "standard"][:3]
try:
    report = ROWS[name]().design(folder, quality=quality)
except reslrb_core.ReslrbError as error:
    sys.exit(str(error))
print(f"{name}: {report}, in {report.seconds:.0f} s", *report.warnings, sep="\n")
