"""Put conda-forge's Python 3.11 for Windows in a folder."""

import asyncio
import sys
from pathlib import Path

import rattler

from tools.bundle_llvm import CHANNEL, solved

PYTHON = {"subdir": "win-64", "package": "python 3.11.*", "system": ["__win", "10"]}


async def install(folder: Path) -> None:
    records, cache = await solved(PYTHON, CHANNEL), folder.with_name("packages")
    windows = rattler.Subdir(PYTHON["subdir"])
    await rattler.install(records, folder, cache, platform=windows, show_progress=False)


asyncio.run(install(Path(sys.argv[1]).absolute()))
