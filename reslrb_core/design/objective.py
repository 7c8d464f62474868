"""A stage's loss and its gradient: evaluate the unknowns, render, compare, and go backward."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import drjit as dr
import mitsuba as mi
import numpy as np

from ..image.color import luminance
from ..image.files import resized
from ..job.limits import Limits
from ..scene.opaque import number
from ..scene.rig import AimedRig
from ..scene.workpieces import Values
from ..tracer.beam_tracer import BeamTracer
from ..tracer.light_tracer import LightTracer
from ..tracer.sampler import LatticeSampler
from ..tracer.sensors.resampled import ResampledSensor
from . import constraints
from .cosines import Filters
from .losses import LOSSES
from .optimizers.base import Vector
from .parameters.surface import CosineSurface, Face
from .problem import Parameters, Problem, by_piece
from .recording import recorded
from .schedule import Render, Stage
from .targets import TargetImage

_LEAST_BLUR, _BLUR_SAMPLES = 0.5, 2**14
_LIMIT_CELLS = 2  # for each half wave of the finest mode


@dataclass(frozen=True)
class Step:
    loss: float
    """Not a number if the gradient is not finite."""
    gradient: Vector
    light: mi.TensorXf
    """The first target's image, on the stage's film."""
    dropped: int


class Objective:
    """Made for the `parameters` at the start of a stage, and good for values near them."""

    def __init__(self, problem: Problem, stage: Stage, parameters: Parameters) -> None:
        self._stage, self._seed = stage, problem.seed
        kind = _ShapeTerms if stage.fits == "shape" else _ColorTerms
        self._terms = kind(problem, stage, parameters)
        self.paths = self._terms.paths
        """In one step."""
        self._evaluate = recorded(self._evaluated, self._terms)

    def __call__(self, point: Vector, progress: float, step: int) -> Step:
        # Two seeds: noise that an image shared with its gradient would bias the step.
        seeds = np.random.default_rng([self._seed, step]).integers(2**32, size=2).tolist()
        seeds = [dr.opaque(mi.UInt32, seed) for seed in seeds]
        figures, gradient, light = self._evaluate(point, number(progress), seeds)
        loss, dropped = figures.numpy().tolist()
        return Step(loss, gradient, light, int(dropped))

    def _evaluated(
        self, point: Vector, progress: mi.Float, seeds: list[mi.UInt32]
    ) -> tuple[mi.Float, Vector, mi.TensorXf]:
        point = [mi.TensorXf(each) for each in point]
        dr.enable_grad(point)
        loss, light, dropped = self._terms.backpropagate(point, progress, seeds)
        gradient = dr.grad(point)
        for each in gradient:
            loss = dr.select(dr.isfinite(dr.sum(each.array)), loss, dr.nan)
        # In one array, so that a step waits for the device once.
        return dr.select(dr.arange(mi.UInt32, 2) == 0, loss, mi.Float(dropped)), gradient, light


class _Comparison:
    """A target's loss on a stage's film."""

    def __init__(self, target: TargetImage, stage: Stage, is_blurred: bool) -> None:
        # Only this loss compares all that is seen. The others take the piece's light alone.
        sees_all = stage.loss == "lightness"
        contrast = stage.contrast * target.contrast.total if sees_all else 1
        reference = target.reference(stage.pixel, stage.fits == "shape", contrast)
        channels, height, width = reference.bands.shape
        self._other = None
        if sees_all and target.other_light.any():
            other = target.other_light if channels == 3 else luminance(target.other_light)
            area = math.prod(other.shape[:2]) / (width * height)
            self._other = list(
                map(mi.TensorXf, resized(other * area, width, height).transpose(2, 0, 1).copy())
            )
        self.sensor = target.frame.sensor(channels, target.reach if stage.fits == "shape" else 0)
        self.film = replace(self.sensor.film, width=width, height=height)
        self._loss = LOSSES[stage.loss](reference)
        # Sampling a light's size would be noise. Blurring the image by its spot is not.
        self._spot = None
        if is_blurred and target.blur.width > _LEAST_BLUR * stage.pixel:
            offsets = np.random.default_rng(0).choice(target.blur.offsets, _BLUR_SAMPLES)
            self._filters = Filters((height, width))
            self._spot = self._filters.spread(offsets / reference.pixel)

    def loss(self, image: mi.TensorXf, progress: mi.Float) -> tuple[mi.Float, list[mi.TensorXf]]:
        """Also returns the image as it would be seen, by channel."""
        rows, columns, channels = image.shape
        if channels == 1:
            bands = [mi.TensorXf(image.array, (rows, columns))]
        else:
            bands = [image[:, :, channel] for channel in range(channels)]
        if self._spot is not None:
            bands = [self._filters.apply(self._spot, band) for band in bands]
        if self._other is not None:
            bands = [band + other for band, other in zip(bands, self._other, strict=True)]
        return self._loss(bands, progress), dr.detach(bands)


class _Lattices:
    """A lattice of paths for each portal of a target's lights, about as fine as the face's grid."""

    def __init__(
        self, target: TargetImage, values: Values, spacing: float, wavelength: float, seed: int
    ) -> None:
        self._aimed = AimedRig(target.rig, values, is_cropped=True)
        portals, self._lattices = self._aimed.portals, []
        brightest = max(portal.power / portal.area() for portal in portals)
        for portal in portals:
            # A face of the box that the light only grazes needs fewer paths.
            density = math.sqrt(portal.power / portal.area() / brightest) / spacing
            lengths = np.linalg.norm(portal.sides, axis=1) * density
            columns, rows = (max(2, round(each)) + 1 for each in lengths)
            source = self._aimed.source(is_sharp=True, portal=portal, wavelength=wavelength)
            self._lattices.append((source, LatticeSampler(columns, rows, seed)))
        self.counts = [each.columns * each.rows for _, each in self._lattices]

    def trace(self, values: Values, comparison: _Comparison) -> list[BeamTracer]:
        transport = self._aimed.transport(values, self._lattices[0][0])
        return [
            BeamTracer(replace(transport, source=source), comparison.sensor, each, comparison.film)
            for source, each in self._lattices
        ]


class _ShapeTerms:
    def __init__(self, problem: Problem, stage: Stage, parameters: Parameters) -> None:
        self._surfaces, self._targets, self._stage = parameters.surfaces, problem.targets, stage
        self._comparisons = [_Comparison(each, stage, is_blurred=True) for each in problem.targets]
        self._renders = [self._prepare(problem, render) for render in stage.renders]
        self.paths = sum(sum(each.counts) for _, lattices in self._renders for each in lattices)
        self._penalties = [_penalties(each, stage, problem.limits) for each in self._surfaces]

    def backpropagate(
        self, point: Vector, progress: mi.Float, seeds: list[mi.UInt32]
    ) -> tuple[mi.Float, list[mi.TensorXf], mi.UInt32]:
        total, dropped, lights = mi.Float(0), mi.UInt32(0), []
        for render, (faces, all_lattices) in zip(self._stage.renders, self._renders, strict=True):
            values = self._values(faces, point)
            # The gradient waits in the faces until every target has added to it.
            with dr.isolate_grad():
                for index, lattices in enumerate(all_lattices):
                    tracers = lattices.trace(values, self._comparisons[index])
                    loss, light = self._loss(index, tracers, lattices.counts, progress)
                    total += _backward(loss * (render.weight / len(all_lattices)))
                    dropped += sum(tracer.backward() for tracer in tracers)
                    lights.append(light)
        for amplitudes, penalties in zip(point, self._penalties, strict=True):
            total += sum(_backward(penalty(amplitudes)) for penalty in penalties)
        return total, lights[0], dropped

    def _prepare(self, problem: Problem, render: Render) -> tuple[list[Face], list[_Lattices]]:
        polish = problem.work.polish * render.polish
        faces = [surface.finished(polish, render.cells) for surface in self._surfaces]
        values = self._values(faces, [surface.values for surface in self._surfaces])
        spacing = min(surface.side for surface in self._surfaces) / render.cells
        return faces, [
            _Lattices(each, values, spacing, render.wavelength, problem.seed)
            for each in problem.targets
        ]

    def _values(self, faces: Sequence[Face], point: Vector) -> Values:
        fields = (face.evaluate(each) for face, each in zip(faces, point, strict=True))
        return Values(by_piece(self._surfaces, fields))

    def _loss(
        self, index: int, tracers: list[BeamTracer], counts: list[int], progress: mi.Float
    ) -> tuple[mi.Float, list[mi.TensorXf]]:
        comparison, target = self._comparisons[index], self._targets[index]
        image = sum(tracer.beams.splat(comparison.film) for tracer in tracers)
        loss, light = comparison.loss(image, progress)
        if self._stage.penalties and self._stage.penalties.folds:
            pixels = math.prod(target.picture.shape[:2]) / self._stage.pixel**2
            for tracer, count in zip(tracers, counts, strict=True):
                cell = number(math.sqrt(pixels / max(counts)))
                weight = number(self._stage.penalties.folds * count / sum(counts))
                loss += weight * constraints.folds(tracer.beams, target.direct_depth, cell)
        return loss, light


class _ColorTerms:
    """With random paths, since a matte surface's colour is seen by way of many bounces."""

    def __init__(self, problem: Problem, stage: Stage, parameters: Parameters) -> None:
        self._work, self._textures = problem.work, parameters.textures
        self._white = Values(problem.values(parameters).faces)
        (render,) = stage.renders
        self._count, self._views = render.cells**2, []
        self.paths = 2 * self._count * len(problem.targets)
        for target in problem.targets:
            aimed = AimedRig(target.rig, self._white)
            # A slide is also looked at, and making up for the blur would spoil that.
            comparison = _Comparison(target, stage, is_blurred=bool(parameters.surfaces))
            exposure = number(target.exposure(self._white, problem.seed))
            source = aimed.source(is_sharp=not problem.work.is_matte)
            self._views.append((aimed, source, comparison, exposure))

    def backpropagate(
        self, point: Vector, progress: mi.Float, seeds: list[mi.UInt32]
    ) -> tuple[mi.Float, list[mi.TensorXf], mi.UInt32]:
        colors = {t.name: t.evaluate(x) for t, x in zip(self._textures, point, strict=True)}
        dr.eval(colors)
        values = replace(self._white, colors=colors)
        total, dropped, lights = mi.Float(0), mi.UInt32(0), []
        with self._work.bound(values), dr.isolate_grad():
            for aimed, source, comparison, exposure in self._views:
                sensor = ResampledSensor(comparison.sensor, comparison.film)
                tracer = LightTracer(aimed.transport(values, source), sensor)
                image = tracer.render(self._count, seeds[0])
                dr.enable_grad(image)
                loss, light = comparison.loss(image * exposure, progress)
                total += _backward(loss)
                tracer.backward(dr.grad(image), self._count, seeds[1])
                dropped += tracer.dropped
                lights.append(light)
        return total, lights[0], dropped


def _penalties(
    surface: CosineSurface, stage: Stage, limits: Limits
) -> list[Callable[[mi.TensorXf], mi.Float]]:
    if not stage.penalties:
        return []
    # A coarse film cannot see fine ripples, so they must not form there.
    roughness = constraints.Roughness(surface, stage.penalties.roughness * stage.pixel**3)
    if not constraints.is_limited(surface, limits):
        return [roughness]
    cells = min(round(_LIMIT_CELLS * stage.level), surface.export_cells)
    return [roughness, constraints.LimitPenalty(surface, limits, cells, stage.penalties.limits)]


def _backward(loss: mi.Float) -> mi.Float:
    value = dr.detach(loss)
    dr.backward_from(loss)
    return value
