"""A trace job, run in this process."""

from reslrb_core.image.files import write_exr
from reslrb_core.job.results import TraceReport
from reslrb_core.lightmap.maps import trace
from reslrb_core.storage.folder import JobFolder


def traced(path, job, inputs):
    """Returns its folder, for `irradiance_at`."""
    (folder := JobFolder(path)).create(job, inputs)
    maps = trace(job, folder, lambda _: None)
    write_exr(folder.light_file, maps.image)
    costs = {"seconds": 0.0, "peak_memory_mb": 0.0, "backend": ""}
    report = TraceReport(**costs, direct=maps.direct, ambient=maps.ambient)
    folder.write_report(report, folder.digest())
    return folder
