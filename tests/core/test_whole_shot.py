"""The picture in the piece's own light: its strength, its place, and the advice on it."""

from dataclasses import replace
from functools import partial

import drjit as dr
import numpy as np
import pytest
from fits import grey_f, posed, short_fit, written
from jobs import ACRYLIC, COLOR, Job, frame, sun
from vessels import TUMBLER, on_table, vessel

from examples.gallery import meshes
from reslrb_core.design import check, design
from reslrb_core.optim.loop import Fit, new_instances
from reslrb_core.optim.problem import Problem
from reslrb_core.optim.schedule import Variation, color, detail
from reslrb_core.pieces.patch import PatchPiece
from reslrb_core.plan.placement import is_in_shot
from reslrb_core.plan.plan import Plan, Planner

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
    result = rendered(tmp_path, strength=0)
    assert np.ptp(result.fitted[0].heights) == 0


def rendered(folder, lights=None, stages=QUICK, **settings):
    """A short fit of a slab that is only rendered."""
    job = Job(lights=lights or [sun()], settings={"polish": 0} | settings).paints(grey_f)
    return short_fit(job, folder, stages)


@pytest.mark.slow
def test_more_relief_is_used_and_gives_more_picture(tmp_path):
    contrasts = []
    for most in (0.3, 0.6, 1.2):
        result = rendered(tmp_path / str(most), limits={"max_relief": most})
        assert 0.8 * most < result.measures.relief <= most and "Allow more" in result.advice
        contrasts.append(result.worst.likeness()[1])
    assert (np.diff(contrasts) > 0.04).all(), contrasts


@pytest.fixture(scope="module")
def mended(tmp_path_factory):
    result = rendered(folder := tmp_path_factory.mktemp("mended"), stages=None)
    assert check(*written(None, folder)).advice == ""
    return result


@pytest.mark.parametrize(
    ("fault", "advice"),
    [
        ({"limits": {"max_relief": 0.5}}, "Allow more"),
        ({"limits": {"cutter_radius": 200}}, "smaller cutter"),
        ({"lights": [sun(angle=3)]}, "smaller or further light"),
        ({"polish": 2}, "Use a finer one"),
    ],
)
@pytest.mark.slow
def test_following_advice_helps_and_ends_it(tmp_path, mended, fault, advice):
    result = rendered(tmp_path, stages=None, **fault)
    assert advice in check(*written(None, tmp_path)).advice
    assert mended.worst.score_db > result.worst.score_db + 1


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
    job, folder = written(on_table(vessel(TUMBLER), instances=3, polish=0), tmp_path)
    planned = partial(Problem.of, Planner(job, folder, print), folder=folder)
    instances = new_instances(planned(Plan()), planned)
    assert len({each.problem.plan.frames for each in instances}) > 1
    fit, errors = Fit(list(instances), [replace(QUICK[0], steps=n) for n in (6, 2)]), []
    for _ in fit.run(folder.checkpoints(), 0, print):
        errors.append([each.error() for each in instances])
    assert fit.best is instances[np.argmin(errors[6])]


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
