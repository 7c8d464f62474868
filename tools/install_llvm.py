"""Make sure that there is an LLVM that Dr.Jit can use, by the first way that this machine has."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator

from reslrb_core.backend import llvm, verdicts


def ways() -> Iterator[list[list[str]]]:
    as_root = [] if hasattr(os, "geteuid") and os.geteuid() == 0 else ["sudo"]
    with_apt = [
        [[*as_root, "apt-get", "update", "-qq"], [*as_root, "apt-get", "install", "-qqy", package]]
        for package in ("libllvm19", "libllvm18", "libllvm17")
    ]
    if not as_root:
        yield from with_apt
    prefix = str(llvm.USER_PREFIX.expanduser())
    for conda in ("micromamba", "mamba", "conda"):
        channel = ["--override-channels", "-c", "conda-forge"]
        yield [[conda, "create", "-qy", "-p", prefix, *channel, "libllvm19"]]
    yield [["brew", "install", "llvm@19"]]
    if as_root and shutil.which("apt-get"):
        yield from with_apt


def _has_llvm() -> bool:
    library, _ = llvm.find_working()
    if not library:
        verdicts.forget()
    return library is not None


def main() -> int:
    if _has_llvm():
        return 0
    for commands in ways():
        if shutil.which(commands[0][0]):
            print("Installing LLVM:", *commands[-1], flush=True)
            if all(subprocess.run(c).returncode == 0 for c in commands) and _has_llvm():
                return 0
    print(f"Could not install LLVM. {llvm.remedy()}", file=sys.stderr)
    return 1


if __name__ == "__main__":
    sys.exit(main())
