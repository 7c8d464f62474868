"""Finding an LLVM that works, once."""

import glob
import os
import shutil
import subprocess
import sys

import drjit as dr
import mitsuba as mi
import pytest

from reslrb_core import ReslrbError, backend
from reslrb_core.backend import cache, llvm
from reslrb_core.cli import main
from reslrb_core.launch.probe import Probe
from reslrb_core.neural.gradient_kernel import GradientKernel
from reslrb_core.storage.learnt import LATENTS, WEIGHTS
from reslrb_core.storage.measurements import REFLECTED

TOO_OLD = glob.glob("/usr/lib/*/libLLVM-1[56].so.1")
WORKING, _ = llvm.find_working()
needs_llvm = pytest.mark.skipif(not WORKING, reason="this machine traces on a GPU alone")
needs_old_llvm = pytest.mark.skipif(not TOO_OLD, reason="no LLVM 15 or 16 is installed")


@pytest.fixture
def probes(monkeypatch, tmp_path):
    """The environment of each child that starts. No verdict is remembered yet."""
    started, popen = [], subprocess.Popen.__init__
    monkeypatch.setenv(cache.VARIABLE, str(tmp_path / "cache"))
    monkeypatch.setattr(
        subprocess.Popen,
        "__init__",
        lambda me, *a, **k: (started.append(k.get("env")), popen(me, *a, **k))[1],
    )
    return started


@needs_llvm
def test_a_verdict_is_remembered_until_doctor_asks_again(probes, capsys):
    assert backend.choose("cpu") == backend.choose("cpu")
    (environment,) = probes
    assert environment["DRJIT_CACHE_DIR"] == os.devnull, "a cached kernel would prove nothing"
    assert main(["doctor", "--device", "cpu"]) == 0
    assert capsys.readouterr().out.startswith("Back end: LLVM") and len(probes) == 2


@needs_llvm
def test_a_chosen_file_that_is_no_library_is_passed_over_until_it_changes(
    probes, monkeypatch, tmp_path
):
    (chosen := tmp_path / "libLLVM.so").write_text("not a library")
    monkeypatch.setattr(llvm, "candidates", lambda: [str(chosen), WORKING])
    assert llvm.find_working()[0] == llvm.find_working()[0] == WORKING and len(probes) == 2
    chosen.write_text("nor is this one")
    assert llvm.find_working()[0] == WORKING and len(probes) == 3


@needs_llvm
@needs_old_llvm
def test_a_chosen_llvm_that_would_abort_is_passed_over(monkeypatch):
    monkeypatch.setenv(llvm.PATH_VARIABLE, TOO_OLD[0])
    assert next(llvm.candidates()) == TOO_OLD[0]
    assert llvm.find_working()[0] not in (None, TOO_OLD[0])


@needs_old_llvm
def test_register_refuses_an_llvm_that_would_abort():
    script = (
        "import mitsuba, reslrb_core; mitsuba.set_variant('llvm_ad_rgb'); reslrb_core.register()"
    )
    environment = os.environ | {llvm.PATH_VARIABLE: TOO_OLD[0]}
    done = subprocess.run(
        [sys.executable, "-c", script], env=environment, capture_output=True, text=True
    )
    assert done.returncode == 1 and llvm.remedy() in done.stderr


SLOW_START = """
#define _GNU_SOURCE
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
char *getenv(const char *name) {
    if (!strcmp(name, "DRJIT_LIBCUDA_PATH")) usleep(700000);
    return secure_getenv(name);
}
"""


@needs_llvm
@pytest.mark.skipif(sys.platform != "linux" or not shutil.which("cc"), reason="preloads C code")
def test_a_warning_from_a_slow_start_of_drjit_is_no_deadlock(tmp_path):
    library = str(tmp_path / "slow.so")
    compile_it = ["cc", "-shared", "-fPIC", "-o", library, "-xc", "-"]
    subprocess.run(compile_it, input=SLOW_START, text=True, check=True)
    probe = Probe("llvm", WORKING, environment={"LD_PRELOAD": library})
    assert probe.answer(seconds=60).startswith("LLVM")


def test_without_a_working_llvm_the_error_says_what_is_wrong_and_how_to_install_one(
    probes, monkeypatch, tmp_path
):
    monkeypatch.setattr(llvm, "candidates", lambda: [str(tmp_path / "gone.so")])
    with pytest.raises(ReslrbError, match=r'LLVM 17 or later.*gone\.so" is not a library.*install'):
        backend.choose("cpu")
    assert not any((tmp_path / "cache").rglob("*.json")), "the next run must look again"


@needs_llvm
def test_a_cache_that_cannot_be_made_only_costs_time(monkeypatch, tmp_path):
    (tmp_path / "file").touch()
    monkeypatch.setenv(cache.VARIABLE, str(tmp_path / "file"))
    assert backend.choose("cpu").library == WORKING


@pytest.mark.skipif(sys.platform != "linux", reason="others have a local folder for each user")
def test_kernels_are_not_kept_in_the_home_folder_nor_where_others_may_write(monkeypatch):
    monkeypatch.delenv(cache.VARIABLE, raising=False)
    folder = cache.folder("kernels")
    assert folder.is_relative_to("/var/tmp") and folder.parent.stat().st_mode & 0o077 == 0
    found = os.stat_result((0o40777, 0, 0, 0, os.getuid(), 0, 0, 0, 0, 0))
    monkeypatch.setattr(type(folder), "lstat", lambda _: found)
    assert cache.folder("kernels") is None


@pytest.mark.skipif(not mi.variant().startswith("llvm"), reason="reads LLVM's code")
def test_learning_has_no_memset_which_becomes_a_call_that_a_mac_may_not_resolve():
    inputs = (
        dr.ones(mi.TensorXf, (1, WEIGHTS)),
        dr.ones(mi.Float, 16 * LATENTS),
        dr.ones(mi.TensorXf, (1, 4, REFLECTED.stop)),
        dr.zeros(mi.UInt32, 16),
        dr.opaque(mi.UInt32, 0),
    )
    with dr.scoped_set_flag(dr.JitFlag.KernelHistory):
        GradientKernel(16, 2).gradients(*inputs)
        code = "".join(k["ir"].getvalue() for k in dr.kernel_history([dr.KernelType.JIT]))
    assert "alloca" in code and "memset" not in code


def test_importing_the_library_loads_no_mitsuba():
    script = "import sys, reslrb_core.cli; sys.exit('drjit' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
