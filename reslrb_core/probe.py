"""Checks that may abort, and so run in a child process: `python -m reslrb_core.probe NAME`."""

import sys

from . import backend, llvm

if __name__ == "__main__":
    check = {"llvm": llvm.try_a_kernel, "backend": backend.describe}[sys.argv[1]]
    sys.exit(check())
