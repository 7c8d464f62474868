"""The picture in the piece's own light: its strength, its place, and the advice on it."""

from dataclasses import replace

import drjit as dr
import numpy as np
import pytest
from fits import grey_f, posed, short_fit, written
from jobs import ACRYLIC, COLOR, Job, frame, sun
from vessels import TUMBLER, on_table, vessel

from examples.gallery import meshes
from reslrb_core.design import check, design
from reslrb_core.optim.schedule import Variation, color, detail
from reslrb_core.pieces.patch import PatchPiece
from reslrb_core.plan.placement import is_in_shot

QUICK = [detail(30, 96, 4, 0.03, 1e-7, Variation(128))]


def painting_of(job, folder):
    return posed(job, folder)[0].paintings[0]


def test_strength_is_the_share_of_the_light_that_the_picture_takes(tmp_path):
    whole, part = (
        painting_of(Job(settings={"strength": each}).paints("text.png"), tmp_path / str(each))
        for each in (1, 0.3)
    )
    assert whole.gathered > 0.95 and part.gathered == pytest.approx(0.3, abs=0.02)


@pytest.mark.slow
def test_a_strength_of_zero_leaves_the_piece_as_it_was_modelled(tmp_path):
    result = short_fit(Job(settings={"strength": 0}).paints("text.png"), tmp_path, QUICK)
    assert np.ptp(result.fitted[0].heights) == 0


@pytest.mark.slow
def test_more_relief_is_used_and_gives_more_picture(tmp_path):
    contrasts = []
    for most in (0.25, 0.5, 1):
        job = Job(settings={"limits": {"max_relief": most}, "polish": 0}).paints("text.png")
        result = short_fit(job, tmp_path / str(most), QUICK)
        assert 0.8 * most < result.measures.relief <= most and "Allow more" in result.advice
        contrasts.append(result.worst.likeness()[1])
    assert (np.diff(contrasts) > 0.04).all()


@pytest.mark.parametrize(
    ("faulty", "advice", "mended"),
    [
        ({"settings": {"limits": {"max_relief": 0.5}}}, "Allow more", {}),
        ({"settings": {"limits": {"cutter_radius": 200}}}, "smaller cutter", {}),
        ({"lights": [sun(angle=1.5)], "settings": {"polish": 0}}, "smaller or further light", {}),
        ({"settings": {"polish": 1.5}}, "Use a finer one", {"settings": {"polish": 0.1}}),
    ],
)
@pytest.mark.slow
def test_following_advice_helps_and_ends_it(tmp_path, faulty, advice, mended):
    before, after = (
        short_fit(Job(**each).paints("text.png"), tmp_path / name, [*QUICK, detail(20, 128, 2)])
        for name, each in (("before", faulty), ("after", mended))
    )
    assert advice in check(*written(None, tmp_path / "before")).advice
    assert check(*written(None, tmp_path / "after")).advice == ""
    assert after.worst.score_db > before.worst.score_db + 1


@pytest.mark.slow
def test_an_automatic_frame_is_in_the_shot_and_reads_upright_from_the_camera(tmp_path):
    eye, ahead = np.array([300, -250, 300]), np.array([-300, 150, -300])
    right = np.cross(ahead, (0, 0, 1)) / np.hypot(*ahead[:2])
    window = {"centre": eye + ahead, "right": 130 * right, "up": np.cross(right, ahead)}
    window = {name: each.tolist() for name, each in window.items()}
    camera = {"position": eye.tolist(), "placement": window, "aspect": 0.6}
    problem, _ = posed(on_table(vessel(TUMBLER), camera=camera), tmp_path)
    (painting,) = problem.paintings
    across = np.array(painting.frame.placement.right)
    assert across @ right > 0.999 * np.linalg.norm(across) > 30
    assert is_in_shot(problem.bench, painting.rig, painting.frame.spots).all()


@pytest.mark.slow
def test_a_slab_and_a_vessel_in_one_job_each_get_their_own_treatment(tmp_path):
    job = on_table(vessel(TUMBLER))
    slab = meshes.prism(meshes.rectangle(300, 300), 150, 160)
    slab["vertices"] = slab["vertices"] + (0, 130, 0)
    job.objects["pane"] = slab, ACRYLIC
    job.free.append({"kind": "shape", "object": "pane"})
    pieces = posed(job, tmp_path)[0].bench.pieces
    assert [isinstance(each, PatchPiece) for each in pieces.values()] == [True, False]


@pytest.mark.slow
def test_instances_of_a_vessel_differ_and_the_best_is_kept(tmp_path):
    stages = [replace(QUICK[0], steps=12)] * 2
    one, three = (
        short_fit(on_table(vessel(TUMBLER), instances=count), tmp_path / str(count), stages)
        for count in (1, 3)
    )
    assert three.frames != one.frames
    assert three.worst.score_db > one.worst.score_db - 0.1


def test_a_colour_fit_compiles_nothing_after_its_first_steps(tmp_path):
    job, folder = written(Job(free=[COLOR]).paints(grey_f, frame()), tmp_path)
    compiled = []

    def count(progress, _):
        kernels = dr.kernel_history([dr.KernelType.JIT])
        if progress.stage == "Colouring":
            compiled.append(sum(not each["cache_hit"] or each["cache_disk"] for each in kernels))

    with dr.scoped_set_flag(dr.JitFlag.KernelHistory):
        design(job, folder, folder.checkpoints(), count, [color(10, 32, 128)], 2**14)
    assert len(compiled) == 10 and not any(compiled[4:])
