"""The reslrb command in a process of its own."""

import os
import subprocess
import sys


def run_unread(*arguments):
    """With both streams on a pipe whose reader has left, as after `| head`."""
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as closed:
        command = [sys.executable, "-m", "reslrb_core.cli", *arguments]
        return subprocess.run(command, stdout=closed, stderr=closed).returncode
