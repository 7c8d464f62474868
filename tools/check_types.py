"""Run mypy on the source as Blender sees it: one package, whatever the checkout's name."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[1]

with tempfile.TemporaryDirectory() as folder:
    package = Path(folder, "reslrb")
    for name in ("reslrb_core", "reslrb_addon"):
        shutil.copytree(ROOT / name, package / name)
    shutil.copy(ROOT / "__init__.py", package)
    settings = [f"--config-file={ROOT / 'pyproject.toml'}", f"--cache-dir={ROOT / '.mypy_cache'}"]
    check = subprocess.run([sys.executable, "-m", "mypy", *settings, package.name], cwd=folder)
sys.exit(check.returncode)
