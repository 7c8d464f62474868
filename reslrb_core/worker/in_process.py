"""A design with a loss of the caller's own. No child process could call that, so it runs here."""

import sys
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from ..backend import llvm
from ..errors import ReslrbError
from ..job.own_loss import OwnLoss
from ..job.results import Progress
from ..launch.lock import locked_log
from ..launch.process import Device
from ..storage import files
from ..storage.folder import JobFolder
from .publisher import Publisher
from .run import run

_DEVICES: dict[str, Device] = {"llvm_ad_rgb": "cpu", "cuda_ad_rgb": "gpu", "metal_ad_rgb": "gpu"}


def run_with_loss(
    folder: JobFolder,
    loss: OwnLoss,
    device: Device,
    on_progress: Callable[[Progress], None] | None,
) -> None:
    """As a worker would, it holds the folder and leaves any error in its status."""
    with locked_log(folder) as log:
        for stale in (folder.status_file, folder.preview_file, folder.best_file):
            files.remove(stale)
        publisher = _ToCaller(folder, log.write, on_progress)
        try:
            run(folder, publisher, _device_of_variant(device), (), _on_rgb(loss))
        except Exception as error:
            publisher.fail(error if isinstance(error, ReslrbError) else ReslrbError(repr(error)))
            raise


class _ToCaller(Publisher):
    def __init__(
        self,
        folder: JobFolder,
        write: Callable[[bytes], object],
        on_progress: Callable[[Progress], None] | None,
    ) -> None:
        super().__init__(folder)
        self._write_log, self._on_progress = write, on_progress

    def log(self, *lines: str) -> None:
        self._write_log("".join(f"{line}\n" for line in lines).encode(errors="replace"))

    def publish(self, progress: Progress, preview: Any = None) -> None:
        super().publish(progress, preview)
        if self._on_progress:
            self._on_progress(replace(progress, warnings=self._warnings + progress.warnings))


def _device_of_variant(device: Device) -> Device:
    """The loss may hold arrays of the variant that is set, so that variant must stay."""
    variant = sys.modules["mitsuba"].variant() if "mitsuba" in sys.modules else None
    if variant is None:
        return device
    if variant not in _DEVICES or device not in ("auto", _DEVICES[variant]):
        raise ReslrbError(
            f"`loss` cannot run on the device {device!r} while Mitsuba's variant is {variant}. "
            "Call reslrb_core.register(device=...) before you make the loss's arrays."
        )
    if _DEVICES[variant] == "cpu":
        llvm.check_loaded()
    return _DEVICES[variant]


def _on_rgb(loss: OwnLoss) -> OwnLoss:
    """The fit traces a grey picture in one channel, which the caller need not know."""

    def on_any(image: Any) -> Any:
        import drjit as dr

        return loss(dr.concat([image] * 3, axis=2) if image.shape[2] == 1 else image)

    return on_any
