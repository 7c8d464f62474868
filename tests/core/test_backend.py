import glob
import os
import subprocess
import sys

import mitsuba as mi
import pytest

from reslrb_core import ReslrbError, backend, llvm
from reslrb_core.cli import main
from reslrb_core.tracer import self_check
from reslrb_core.tracer.light_tracer import LightTracer

TOO_OLD = glob.glob("/usr/lib/*/libLLVM-1[56].so.1")
needs_llvm = pytest.mark.skipif(
    not llvm.find_working(), reason="this machine traces on a GPU alone"
)
needs_old_llvm = pytest.mark.skipif(not TOO_OLD, reason="no LLVM 15 or 16 is installed")


@pytest.fixture
def pretend_gpu(monkeypatch):
    """The CPU's variant stands in for a GPU's."""
    variant = mi.variant()
    monkeypatch.setattr(backend, "_present_gpus", lambda: {"CUDA": "llvm_ad_rgb"})
    yield
    mi.set_variant(variant)


def test_doctor_names_the_back_end(capsys):
    assert main(["doctor"]) == 0
    assert capsys.readouterr().out.startswith("Back end: ")


@needs_llvm
def test_a_chosen_file_that_is_no_library_is_passed_over(monkeypatch, tmp_path):
    (tmp_path / "libLLVM.so").write_text("not a library")
    monkeypatch.setenv(llvm.PATH_VARIABLE, str(tmp_path / "libLLVM.so"))
    assert llvm.find_working() not in (None, str(tmp_path / "libLLVM.so"))


@needs_llvm
@needs_old_llvm
def test_a_chosen_llvm_that_would_abort_is_passed_over(monkeypatch):
    monkeypatch.setenv(llvm.PATH_VARIABLE, TOO_OLD[0])
    assert llvm.find_working() not in (None, TOO_OLD[0])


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


def test_without_any_llvm_the_error_says_how_to_install_it(monkeypatch):
    monkeypatch.setattr(llvm, "candidates", lambda: iter(TOO_OLD))
    monkeypatch.setattr(backend, "_present_gpus", dict)
    with pytest.raises(ReslrbError, match=r"LLVM 17 or later.*install"):
        backend.activate()


@needs_llvm
def test_a_gpu_with_right_gradients_is_used(pretend_gpu):
    assert backend.activate() == backend.Backend("cuda", "CUDA on the GPU")


@needs_llvm
def test_a_gpu_with_wrong_gradients_gives_way_to_the_cpu(pretend_gpu, monkeypatch):
    backward = LightTracer.backward
    monkeypatch.setattr(
        LightTracer, "backward", lambda me, image, *more: backward(me, image * 0.9, *more)
    )
    assert not self_check.gradient_is_right()
    chosen = backend.activate()
    assert chosen.name == "llvm" and "failed its check" in chosen.warnings[0]


def test_importing_the_library_loads_no_mitsuba():
    script = "import sys, reslrb_core.cli; sys.exit('drjit' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
