"""What Dr.Jit and Mitsuba need on Windows. On other systems, none of this does anything."""

import ctypes
import struct
import sys
from contextlib import suppress

from ..errors import ReslrbError

_ELF_TARGET = ctypes.create_string_buffer(b"x86_64-pc-windows-msvc-elf")
_LONGEST_PATH = 32_768


def check_runtime() -> None:
    """The wheels need it and do not bring it, and Blender's copy serves only blender.exe."""
    if sys.platform == "win32":
        try:
            ctypes.WinDLL("MSVCP140.dll")
        except OSError:
            raise ReslrbError(
                "MSVCP140.dll is missing. Install the Microsoft Visual C++ Redistributable (x64), "
                'for example with "winget install Microsoft.VCRedist.2015+.x64".'
            ) from None


def ansi_name(folder: str) -> str | None:
    """Dr.Jit reads its cache's path in the ANSI code page. A folder's 8.3 name fits in that."""
    if sys.platform == "win32" and not folder.isascii():
        short = ctypes.create_unicode_buffer(_LONGEST_PATH)
        ctypes.windll.kernel32.GetShortPathNameW(folder, short, len(short))
        with suppress(UnicodeError):
            return (short.value or folder).encode("mbcs").decode("mbcs")
        return None
    return folder


def compile_to_elf(library: str) -> None:
    """Load LLVM, and make it name a target with ELF objects as its default, in this process.

    Dr.Jit 1.5 has no setting for the target. With Windows' own, whose objects are COFF, its linker
    finds no floating-point constant, and aborts.
    """
    if sys.platform == "win32":
        try:
            llvm = ctypes.WinDLL(library)
        except OSError:
            return  # nor can Dr.Jit load it, which the probe reports
        default_target, create_message = (
            ctypes.cast(function, ctypes.c_void_p)
            for function in (llvm.LLVMGetDefaultTargetTriple, llvm.LLVMCreateMessage)
        )
        # The function becomes `return LLVMCreateMessage(_ELF_TARGET)`. A callback into Python
        # would wait for the GIL, since Dr.Jit asks from another thread.
        code = (
            b"\x48\xb9" + struct.pack("<Q", ctypes.addressof(_ELF_TARGET)),  # mov rcx, target
            b"\x48\xb8" + struct.pack("<Q", create_message.value),  # mov rax, function
            b"\xff\xe0",  # jmp rax
        )
        this_process, size = ctypes.c_void_p(-1), ctypes.c_size_t(sum(map(len, code)))
        write = ctypes.windll.kernel32.WriteProcessMemory
        if not write(this_process, default_target, b"".join(code), size, None):
            raise ctypes.WinError()


def compiles_to_coff(library: str) -> bool:
    """Of an LLVM that this process has loaded."""
    if sys.platform == "win32":
        default_target = ctypes.WinDLL(library).LLVMGetDefaultTargetTriple
        default_target.restype = ctypes.c_char_p
        return not default_target().endswith(b"-elf")
    return False
