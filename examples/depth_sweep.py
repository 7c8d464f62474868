"""Memory and time of one gradient against path depth, in a closed room.

python -m examples.depth_sweep OUT.png
"""

import sys

import matplotlib.pyplot as plt

from benchmarks.figures import measure

DEPTHS = (4, 8, 16, 32, 64, 128)
SAMPLES = 8
AXES = {"process_mb": "Peak memory (MB)", "seconds": "CPU time (s)"}


def main(out):
    figure, panels = plt.subplots(1, 2, figsize=(9, 3.3), layout="constrained")
    for integrator in ("ptracer", "reslrb"):
        settings = {"scene": "room", "integrator": integrator, "spp": SAMPLES, "repeats": 1}
        results = [measure("gradient", depth=depth, **settings) for depth in DEPTHS]
        for panel, (key, label) in zip(panels, AXES.items(), strict=True):
            values = [result[key] for result in results]
            panel.plot(DEPTHS, values, "o-", label=integrator)
            panel.set(xlabel="Maximum depth", ylabel=label, xticks=DEPTHS)
            print(integrator, label, *(f"{value:.1f}" for value in values))
    for panel in panels:
        panel.set_ylim(0)
        panel.legend()
    figure.savefig(out)


if __name__ == "__main__":
    main(sys.argv[1])
