"""Print the figures of docs/benchmarks.md. Name some of the sections to run only those."""

import functools
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from .figures import ROOT, measure
from .scale import write_photograph

DESIGNS = {"--quality draft": 1, "--quality standard": 4, "--polish 0": None}
"""By its flags, the most that each may cost, in ptracer steps."""


@functools.cache
def baseline():
    figure = measure("gradient", scene="sheets", integrator="ptracer", depth=4, spp=32)
    print(f"One ptracer step: {figure['seconds']:.2f} CPU s, {figure['process_mb']:.0f} MB")
    return figure["seconds"]


def speed():
    theirs = baseline()
    ours = measure("gradient", scene="sheets", integrator="reslrb", depth=4, spp=32)
    least = measure("floor")["seconds"]
    print(
        f"One reslrb step: {ours['seconds']:.2f} CPU s, {ours['process_mb']:.0f} MB; "
        f"{ours['seconds'] / theirs:.2f} x ptracer (limit 0.67), "
        f"{ours['seconds'] / least:.1f} x one coherent pass through Embree ({least:.2f} CPU s)"
    )


def memory():
    print("Closed room: peak MB of the process, and of Dr.Jit's arrays; CPU s")
    peaks = {}
    for integrator, depth, spp in (
        ("ptracer", 4, 32),
        ("ptracer", 128, 32),
        ("reslrb", 4, 32),
        ("reslrb", 128, 32),
        ("reslrb", 4, 1024),
    ):
        settings = {"integrator": integrator, "depth": depth, "spp": spp, "repeats": 1}
        figure = measure("gradient", scene="room", **settings)
        peaks[integrator, depth, spp] = figure["process_mb"]
        print(
            f"  {integrator:8} depth {depth:3}, {spp:4} spp: {figure['process_mb']:7.0f}"
            f"{figure['arrays_mb']:9.1f}{figure['seconds']:8.1f}"
        )
    least = peaks["reslrb", 4, 32]
    print(f"reslrb, depth 128 against 4: {peaks['reslrb', 128, 32] / least:.3f} x (limit 1.05)")
    print(f"reslrb, 1024 spp against 32: {peaks['reslrb', 4, 1024] / least:.3f} x (limit 1.1)")


def variance():
    print("Closed room: variance of the floor's gradient, against ptracer's (all connections)")
    for depth in (2, 4, 8, 16):
        ours, theirs = (
            measure("variance", integrator=i, depth=depth) for i in ("reslrb", "ptracer")
        )
        print(
            f"  depth {depth:2}: {ours['variance'] / theirs['variance']:.2f} x; "
            f"the summed gradients differ by {ours['sum'] / theirs['sum'] - 1:+.1%}"
        )


def design():
    step = baseline()
    for flags, limit in DESIGNS.items():
        with tempfile.TemporaryDirectory() as folder:
            out = Path(folder, "job")
            command = [Path(sys.executable).with_name("reslrb"), "design", "--out", out]
            command += [ROOT / "examples/pictures/camera.png", *flags.split()]
            command += ["--setup", "window", "--abbe", "0"]
            environment, costs = os.environ | {"DRJIT_CACHE_DIR": str(Path(folder, "cache"))}, []
            # The first run of each compiles its kernels, and the second finds them cached.
            for _ in range(2):
                shutil.rmtree(out, ignore_errors=True)
                started, before = time.monotonic(), children_seconds()
                subprocess.run(command, env=environment, capture_output=True, check=True)
                wall, cpu = time.monotonic() - started, children_seconds() - before
                costs.append(f"{cpu / step:.1f} ptracer steps ({cpu:.0f} CPU s, {wall:.0f} s)")
            report = json.loads((out / "report.json").read_text())
        print(
            f"{flags}: {costs[1]} (limit {limit}), or {costs[0]} at first; "
            f"{report['peak_memory_mb']:.0f} MB, {report['backend']}"
        )


def overhead():
    for name, seconds in measure("overhead", "scale").items():
        print(
            f"A {name} step, too small for its kernels to count: {1000 * seconds:.1f} ms (limit 5)"
        )


def export():
    python = ROOT / ".venv-blender/bin/python"
    if not python.exists():
        print("Export: not measured, since that needs bpy")
        return
    figures = []
    for triangles in (100_000, 1_000_000):
        printed = subprocess.check_output([python, ROOT / "benchmarks/export.py", str(triangles)])
        figures.append(json.loads(next(x for x in printed.splitlines() if x.startswith(b"{"))))
        print(
            f"Export of {triangles:,} triangles:", *(f"{k} {v:.2f}" for k, v in figures[-1].items())
        )
    print(
        "Ten times the triangles:",
        *(f"{k} {figures[1][k] / v:.1f} x" for k, v in figures[0].items()),
    )


def scale():
    with tempfile.TemporaryDirectory() as folder:
        paths = {size: Path(folder, f"{size}.jpg") for size in (10, 100)}
        for size, path in paths.items():
            write_photograph(path, size)
        tenfold(
            "10 and 100 megapixels",
            [measure("picture", "scale", path=str(p)) for p in paths.values()],
        )
    counts = (500_000, 5_000_000)
    tenfold("0.5 and 5 million triangles", [measure("triangles", "scale", count=n) for n in counts])
    peaks = measure("long_fit", "scale", steps=2000)
    print("Peak MB after 200 and 2,000 steps: {early_mb:.0f} and {late_mb:.0f}".format(**peaks))


def tenfold(what, figures):
    usual, large = figures
    cells = (f"{k} {v:.1f} and {large[k]:.1f}, {large[k] / v:.1f} x" for k, v in usual.items())
    print(f"{what}:", "; ".join(cells))


def children_seconds():
    return os.times().children_user + os.times().children_system


SECTIONS = {
    section.__name__: section
    for section in (speed, memory, variance, design, overhead, export, scale)
}

if __name__ == "__main__":
    sys.stdout.reconfigure(line_buffering=True)
    if unknown := set(sys.argv[1:]) - set(SECTIONS):
        sys.exit(f"There is no section {unknown.pop()}. Choose from: {', '.join(SECTIONS)}")
    for name in sys.argv[1:] or SECTIONS:
        SECTIONS[name]()
