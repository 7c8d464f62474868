"""The model and its training, and a stored material as a BSDF."""

import shutil
from dataclasses import replace
from functools import partial
from pathlib import Path

import drjit as dr
import mitsuba as mi
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import reslrb_core
from benchmarks import materials
from reslrb_core import ReslrbError, goniometry
from reslrb_core.ensemble import Phase
from reslrb_core.job.description import LearnJob
from reslrb_core.neural import decoder, learning
from reslrb_core.neural.bsdf import NeuralBsdf
from reslrb_core.neural.gradient_kernel import GradientKernel
from reslrb_core.neural.postprocess import max_albedos
from reslrb_core.neural.training import Ensemble, TrainConfig
from reslrb_core.storage import files
from reslrb_core.storage.checkpoints import Checkpoints
from reslrb_core.storage.learnt import LATENTS, WEIGHTS, LearntMaterial
from reslrb_core.storage.measurements import LIGHT, REFLECTED, VIEW
from scenes import Case, Experiment, lens, relative_error

STORED = Path(__file__).parents[1] / "stored/material-format-1.npz"
"""Red paint under a clear coat, learnt from Cycles."""
MODES = mi.TransportMode.Radiance, mi.TransportMode.Importance


@pytest.fixture(scope="module")
def paint():
    reslrb_core.register()
    return mi.load_dict({"type": "reslrb_learnt", "filename": str(STORED)})


def met_at(degrees, azimuth=0.7):
    at, tilt = dr.zeros(mi.SurfaceInteraction3f), np.radians(degrees)
    at.wi = dr.sphdir(mi.Float(float(tilt)), mi.Float(azimuth))
    dr.make_opaque(at.wi)
    return at


def weights_of_samples(bsdf, at, mode=MODES[0]):
    uniforms = np.random.default_rng(0).random((3, 2**17))
    return bsdf.sample(mi.BSDFContext(mode), at, mi.Float(uniforms[0]), mi.Point2f(uniforms[1:]))[
        1
    ].numpy()


def test_the_decoder_has_the_papers_size():
    assert WEIGHTS == len(decoder.initial_weights(np.random.default_rng(0))) == 947


@pytest.mark.parametrize(
    ("x", "y"), [(-2, -0.02), (-0.5, -0.005), (0, 0.12375), (0.5, 0.5), (3, 3)]
)
def test_leaky_smelu(x, y):
    assert decoder.leaky_smelu(mi.Float(x))[0] == pytest.approx(y, abs=1e-6)


def test_the_difference_vector_keeps_the_angle_to_the_half_vector():
    view, half = (
        dr.normalize(mi.Vector3f(0.5, -0.3, 0.6)),
        dr.normalize(mi.Vector3f(-0.2, 0.4, 0.8)),
    )
    turned = decoder.stable_difference(view, half)
    assert (turned.z[0], dr.norm(turned)[0]) == pytest.approx((dr.dot(view, half)[0], 1), abs=1e-6)
    assert dr.allclose(decoder.stable_difference(view, mi.Vector3f(0, 0, 1)), view)


def test_each_instances_gradient_matches_finite_differences():
    random, kernel = np.random.default_rng(1), GradientKernel(128, 16)
    weights, latents = (
        np.array([decoder.initial_weights(random) for _ in range(2)]),
        random.normal(size=(2, 1, LATENTS)),
    )
    sample = np.array([0.6, 0, 0.8, -0.48, 0.36, 0.8, 0.9, 0.01, 0.5, 0, 0, 0])
    codes, table = mi.Float(np.repeat(latents, 64, axis=1).ravel()), mi.TensorXf(sample[None, None])
    found = kernel.gradients(
        mi.TensorXf(weights), codes, table, dr.zeros(mi.UInt32, 64), mi.UInt32(0)
    )
    losses, weight_grads, latent_grads = (each.numpy() for each in found)
    gradients = np.hstack(
        [weight_grads.reshape(2, -1), latent_grads.reshape(2, 64, -1).sum(axis=1)]
    )

    step, size = 1e-3, WEIGHTS + LATENTS
    nudges = np.vstack([np.eye(size), -np.eye(size), np.zeros(size)]) * step
    unknowns = (np.hstack([weights, latents[:, 0]])[:, None] + nudges).reshape(-1, size)
    columns = [mi.Float(each.copy()) for each in unknowns.T]
    view, light = (mi.Vector3f(sample[part].tolist()) for part in (VIEW, LIGHT))
    predicted = decoder.Decoder().brdf(
        partial(decoder.apply_layer, columns), columns[WEIGHTS:], view, light
    )
    errors = np.cbrt(0.8 * predicted.numpy().T.astype(float)) - np.cbrt(sample[REFLECTED])
    expected = np.abs(errors).sum(axis=1).reshape(2, -1)
    assert losses == pytest.approx(expected[:, -1], rel=1e-4)
    assert (
        relative_error(gradients, (expected[:, :size] - expected[:, size:-1]) / (2 * step)) < 0.01
    )


@pytest.fixture(scope="module")
def chequered():
    """Two texels of paint, and two of metal."""
    paint, metal = (materials.shader(materials.LAYERS[n]) for n in ("coated paint", "hazy copper"))

    def shade(texels, *directions):
        return np.where(
            texels[:, None] % 3 == 0, paint(None, *directions), metal(None, *directions)
        )

    assert goniometry.is_textured(shade, np.arange(4)) and not goniometry.is_textured(
        paint, np.arange(4)
    )
    return goniometry.measure(shade, (2, 2), materials.UNIT_SQUARE, lambda _: None)


def test_every_layer_of_the_encoder_learns_at_the_same_rate(chequered):
    models = Ensemble(chequered, TrainConfig(10, 0.01, GradientKernel(64, 4)), 1, 0)
    before = models.snapshot()
    models.step(Phase(0, range(10), 1, 256), 0)
    after = models.snapshot()
    # Adam's first step is as long as its rate, and against the gradient.
    steps = [(before[f"part{n}"] - after[f"part{n}"], after[f"part{n}.mean"]) for n in range(1, 5)]
    along = [np.max(step * np.sign(gradient)) for step, gradient in steps]
    assert along == pytest.approx([0.001] * 4, rel=0.05)


@pytest.mark.slow
def test_a_texture_is_learnt_across_an_interruption(chequered, tmp_path):
    job, seen = LearnJob(name="Tiles", measurements="", quality="draft"), []

    def interrupt(progress):
        if progress.fraction >= 0.4:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        learning.learn(job, chequered, Checkpoints(tmp_path / "c.npz", "a", 0), interrupt, 2000)
    material, *_ = learning.learn(
        job, chequered, Checkpoints(tmp_path / "c.npz", "a"), seen.append, 2000
    )
    assert (seen[0].stage, seen[0].fraction) == ("Resuming", 0.4)
    assert_is_like(material, chequered)


def test_a_training_that_the_first_release_stopped_goes_on(chequered, tmp_path):
    path = shutil.copy(STORED.with_name("learning-checkpoint-format-1.npz"), tmp_path / "c.npz")
    job, seen = LearnJob(name="Tiles", measurements="", quality="draft"), []
    material, *_ = learning.learn(job, chequered, Checkpoints(path, "a"), seen.append)
    assert (seen[0].stage, seen[0].fraction) == ("Resuming", 0.9)
    assert_is_like(material, chequered)


def assert_is_like(material, chequered):
    bsdf = NeuralBsdf(LearntMaterial.unpack(material.pack(), Path("tiles")))
    for texel, uv in ((0, (0.25, 0.25)), (1, (0.75, 0.25))):
        samples = chequered.samples[chequered.texels == texel].reshape(-1, 9)[:20_000]
        at = dr.zeros(mi.SurfaceInteraction3f)
        at.wi, at.uv = mi.Vector3f(samples[:, VIEW].T), mi.Point2f(uv)
        predicted = bsdf.eval(mi.BSDFContext(), at, mi.Vector3f(samples[:, LIGHT].T)).numpy().T
        assert np.median(np.abs(np.cbrt(predicted) - np.cbrt(samples[:, REFLECTED]))) < 0.03


def test_nothing_comes_of_a_training_that_diverges(chequered, tmp_path):
    spoilt = replace(chequered, samples=chequered.samples * np.nan)
    job = LearnJob(name="Tiles", measurements="", quality="draft")
    with pytest.raises(ReslrbError, match='"Tiles" was not learnt'):
        learning.learn(job, spoilt, Checkpoints(tmp_path / "c.npz", "a"), lambda _: None, 8)


def test_a_stored_material_of_format_1_opens_whole(paint):
    red, green, blue = weights_of_samples(paint, met_at(0)).mean(axis=1)
    # Cycles' own albedo, seen from above.
    assert (red, green, blue) == pytest.approx((0.538, 0.094, 0.104), abs=0.015)


@pytest.mark.parametrize("degrees", [10, 65, 130])
@pytest.mark.slow
def test_sampling_passes_the_chi_squared_test(paint, degrees):
    at, context = met_at(degrees), mi.BSDFContext()

    def sample(uniforms):
        result, weight = paint.sample(context, at, uniforms.x, mi.Point2f(uniforms.y, uniforms.z))
        return result.wo, dr.select(dr.sum(weight) > 0, 1.0, 0.0)

    domain = mi.chi2.SphericalDomain()
    test = mi.chi2.ChiSquareTest(domain, sample, partial(paint.pdf, context, at), 3, ires=16)
    assert test.run(quiet=True), test.messages


@pytest.mark.parametrize("mode", MODES)
def test_it_reflects_no_more_than_arrives_even_if_its_network_does(mode):
    material = LearntMaterial.read(STORED)
    weights = material.weights.copy()
    weights[-3 * 17 + 16 :: 17] += np.log(3)
    albedos = max_albedos(weights, material.latents[0].astype(float), material.lobe)
    bsdf = NeuralBsdf(replace(material, weights=weights, albedos=albedos))
    found = [
        weights_of_samples(bsdf, met_at(d), mode).mean(axis=1).max() for d in (0, 33, 61, 80, 89)
    ]
    assert albedos.min() > 1 and 0.9 < max(found) <= 1


def test_its_lobe_has_a_quarter_of_a_cosines_variance(paint):
    for at in map(met_at, (0, 45, 70)):
        directions = mi.warp.square_to_cosine_hemisphere(
            mi.Point2f(np.random.default_rng(0).random((2, 2**18)))
        )
        by_cosine = (paint.eval(mi.BSDFContext(), at, directions) * np.pi / directions.z).numpy()
        by_lobe = weights_of_samples(paint, at)
        assert by_lobe.mean(axis=1) == pytest.approx(by_cosine.mean(axis=1), rel=0.06)
        assert by_lobe.var(axis=1).sum() < by_cosine.var(axis=1).sum() / 4


@pytest.mark.slow
def test_the_integrator_differentiates_a_caustic_on_it(paint):
    def scene():
        content = lens()
        content["wall"]["bsdf"] = paint
        return content

    experiment = Experiment(Case(scene, "exit.vertex_positions"))
    assert relative_error(experiment.gradient(), experiment.finite_differences()) < 0.05


def test_a_newer_material_is_refused_by_name():
    content = files.pack_arrays({"format": np.array(2)})
    with pytest.raises(ReslrbError, match=r'"Velvet" was learnt by a newer release'):
        LearntMaterial.unpack(content, Path("Velvet"))


@given(st.integers(0, 10**6), st.integers(1, 255), st.booleans())
def test_a_damaged_material_is_refused_by_name_or_is_unharmed(place, change, is_cut):
    whole = STORED.read_bytes()
    content = bytearray(whole)
    content[place % len(whole)] ^= change
    try:
        found = LearntMaterial.unpack(
            whole[: place % len(whole)] if is_cut else bytes(content), Path("Velvet")
        )
    except ReslrbError as error:
        assert '"Velvet" is damaged' in str(error)
    else:
        assert found.pack() == LearntMaterial.read(STORED).pack()
