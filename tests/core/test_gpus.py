"""Choosing a GPU and surviving its faults. The GPU is a stand-in, which traces on the CPU."""

import ctypes
import json
import os
import platform
import subprocess
import sys
from pathlib import Path

import pytest
from commands import run_unread
from stand_in_gpu import sitecustomize
from stand_in_gpu.sitecustomize import Driver

from pictures import letter_f, save
from reslrb_core import ReslrbError, backend, design_caustic, preview_mesh
from reslrb_core.backend import gpus
from reslrb_core.cli import main
from reslrb_core.doctor import samples, self_check
from reslrb_core.fabrication.stl import write_stl
from reslrb_core.storage.folder import JobFolder
from reslrb_core.tracer.light_tracer import LightTracer
from reslrb_core.tracer.posed import Bvh

pytestmark = pytest.mark.skipif(sys.platform == "darwin", reason="the stand-in is an NVIDIA card")


@pytest.fixture
def card(monkeypatch, tmp_path):
    """Plugs one in, for this process and its children. Returns what then sets a variant."""
    log, folder = tmp_path / "variants.log", str(Path(sitecustomize.__file__).parent)
    log.touch()
    monkeypatch.setenv("RESLRB_CACHE_DIR", str(tmp_path / "cache"))

    def plug_in(fault="none", **driver):
        monkeypatch.syspath_prepend(folder)
        monkeypatch.setenv("PYTHONPATH", folder, prepend=os.pathsep)
        monkeypatch.setenv("STAND_IN_FAULT", fault)
        monkeypatch.setenv("STAND_IN_LOG", str(log))
        monkeypatch.setattr(ctypes, "CDLL", Driver(**driver).loader())
        return lambda: [tuple(json.loads(line)) for line in log.read_text().splitlines()]

    return plug_in


def about_the_gpu(report):
    return [warning for warning in report.warnings if "GPU" in warning]


@pytest.mark.slow
def test_a_gpu_that_aborts_in_its_check_costs_one_check_and_one_warning(card, tmp_path):
    started = card("aborts at once")
    (warning,) = backend.choose().warnings
    assert "Stand-in 4090" in warning and "API error 7200" in warning and "\n" not in warning

    samples.slab_design(source := JobFolder(tmp_path / "source"))
    with (tmp_path / "slab.stl").open("wb") as stream:
        write_stl(source.read_mesh("piece.npz").mesh(), stream)
    report = preview_mesh(tmp_path / "slab.stl", tmp_path / "job")
    assert report.backend == "llvm" and about_the_gpu(report) == [warning]
    assert started() == [("check", "cuda", None), ("job", "llvm", None)]

    card("aborts at once", cuda=13030)
    backend.choose()
    assert started()[2:] == [("check", "cuda", None)], "another driver is checked afresh"


def test_a_gpu_that_aborts_half_way_leaves_the_rest_to_the_cpu(card, tmp_path):
    started = card("aborts half way")
    samples.slab_design(folder := JobFolder(tmp_path / "job"))
    assert run_unread("run", folder.path) == 0, "nor does a closed pipe end the job"
    report = folder.finished_report()
    (warning,) = about_the_gpu(report)
    assert "aborted" in warning and "API error 7200" in warning and "memory" not in warning
    assert report.backend == "llvm" and report.score_db > 25
    check, first, (_, variant, saved) = started()
    assert (check, first) == (("check", "cuda", None), ("job", "cuda", None))
    assert variant == "llvm" and saved > 0


def test_register_outlives_a_gpu_that_aborts(card):
    card("aborts at once")
    script = "import reslrb_core; reslrb_core.register(); import mitsuba; print(mitsuba.variant())"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout.split() == ["llvm_ad_rgb"] and "The CPU traces" in done.stderr


@pytest.mark.parametrize(
    ("driver", "words"),
    [
        ({"cards": [("GTX 1080", 6, 1)]}, "GTX 1080 has compute capability 6.1.*minimum is 7.5"),
        ({"cuda": 12010}, r"has CUDA 12.1, and the minimum is 12.2 \(R535\)"),
        ({"cuda": 12070}, "R565.*R570 or later"),
        ({"error": 803}, "does not start.*803"),
        ({"error": 100}, "no NVIDIA card"),
    ],
)
def test_a_card_that_cannot_be_used_is_named_with_the_minimum(card, driver, words):
    started = card(**driver)
    warnings = backend.choose("auto").warnings
    assert backend.choose("cpu").warnings == ()
    with pytest.raises(ReslrbError, match=f"^No GPU can be used.*{words}") as refusal:
        backend.choose("gpu")
    reason = str(refusal.value).removeprefix("No GPU can be used. ")
    expected = () if reason == gpus.NONE_FOUND else (f"The CPU traces. {reason}",)
    assert warnings == expected and not started()


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere the driver has one name")
def test_a_card_is_used_where_the_driver_has_only_its_versioned_name(card):
    card("has no libcuda.so")
    assert backend.choose("gpu").name == "cuda"


@pytest.mark.skipif(sys.platform != "linux", reason="only Dr.Jit finds OptiX on Windows")
@pytest.mark.parametrize(
    ("kernel", "is_container", "remedy"),
    [
        ("6.8.0-generic", False, "libnvidia-gl-"),
        ("6.8.0-generic", True, "NVIDIA_DRIVER_CAPABILITIES=compute,utility,graphics"),
        ("5.15.0-microsoft-standard-WSL2", False, "WSL does not bring it"),
    ],
)
def test_a_missing_optix_gets_the_remedy_of_its_system(
    card, monkeypatch, kernel, is_container, remedy
):
    started = card(has_optix=False)
    monkeypatch.setattr(platform, "release", lambda: kernel)
    monkeypatch.setattr(gpus, "_CONTAINER_MARKS", [__file__] * is_container)
    monkeypatch.delenv("NVIDIA_VISIBLE_DEVICES", raising=False)
    (warning,) = backend.choose().warnings
    assert "libnvoptix.so.1" in warning and remedy in warning and "Update" not in warning
    assert not started()


def test_an_optix_that_fails_to_start_in_the_check_is_not_blamed_on_an_old_driver(card):
    card("has no OptiX")
    (warning,) = backend.choose().warnings
    assert "initialize OptiX" in warning and "Update" not in warning


def test_a_setting_that_names_no_library_is_named(card, monkeypatch):
    card()
    monkeypatch.setenv("DRJIT_LIBCUDA_PATH", "nowhere")
    with pytest.raises(ReslrbError, match='DRJIT_LIBCUDA_PATH is "nowhere"'):
        backend.choose("gpu")


def test_the_oldest_card_and_driver_that_will_do_are_taken_before_an_older_card(card):
    card(cards=[("GTX 1080", 6, 1), ("GTX 1660", 7, 5)], cuda=12020)
    assert (gpus.find().name, gpus.find().obstacle) == ("GTX 1660", None)


@pytest.mark.parametrize(("release", "will_do"), [("14.7.1", False), ("15.0", True)])
def test_metal_needs_macos_15(monkeypatch, release, will_do):
    with monkeypatch.context() as mac:
        mac.setattr(sys, "platform", "darwin")
        mac.setattr(platform, "mac_ver", lambda: (release, ("", "", ""), "arm64"))
        gpu = gpus.find()
    assert gpu.obstacle is None if will_do else "macOS 15 or later" in gpu.obstacle


@pytest.mark.skipif(gpus.find() is not None, reason="this machine has a GPU")
@pytest.mark.parametrize("command", ["design", "run", "batch", "learn", "doctor"])
def test_asking_for_a_gpu_where_there_is_none_is_one_line(command, tmp_path, capsys):
    picture, out = save(tmp_path / "f.png", letter_f()), tmp_path / "out"
    samples.window_bake(JobFolder(tmp_path / "job"))
    arguments = {"run": [tmp_path / "job"], "doctor": []}.get(command, [picture, "--out", out])
    assert main([command, *map(str, arguments), "--device", "gpu"]) == 1
    assert capsys.readouterr().err == f"reslrb: No GPU can be used. {gpus.NONE_FOUND}\n"
    assert not any(out.glob("*"))


def test_an_unknown_device_is_refused(tmp_path):
    with pytest.raises(ReslrbError, match=r"'cuda'\. Use auto, gpu, cpu"):
        design_caustic(save(tmp_path / "f.png", letter_f()), tmp_path / "out", device="cuda")
    assert not (tmp_path / "out").exists()


@pytest.mark.slow
def test_the_check_sees_a_gradient_that_is_a_tenth_too_small(monkeypatch):
    backward = LightTracer.backward
    monkeypatch.setattr(
        LightTracer, "backward", lambda me, image, *more: backward(me, image * 0.9, *more)
    )
    with pytest.raises(ReslrbError, match=r"gradient that is (9|10)\.\d%"):
        self_check.check()


def test_the_check_sees_rays_that_miss_a_second_scene(monkeypatch):
    nearer, seen = Bvh.nearer, []

    def only_in_the_first(me, ray, hit, *more):
        seen.append(me)
        return nearer(me, ray, hit, *more) if me is seen[0] else hit

    monkeypatch.setattr(Bvh, "nearer", only_in_the_first)
    with pytest.raises(ReslrbError, match="no light"):
        self_check.check()
