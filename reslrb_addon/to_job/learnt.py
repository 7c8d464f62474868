"""A learnt material in place of an approximation."""

from pathlib import Path
from typing import Any

from ...reslrb_core.job.materials import Learnt
from ...reslrb_core.storage.learnt import LearntMaterial
from ..stored.learnt import is_learnt, learnt_bytes, source_of
from .context import ExportContext
from .learnable import fingerprint, why_not_learnable


def has_changed(material: Any) -> bool:
    return source_of(material)[0] != fingerprint(material)


def export_learnt(material: Any, export_context: ExportContext) -> Learnt | None:
    if not is_learnt(material):
        return None
    if has_changed(material):
        if why_not_learnable(material):
            export_context.warn(
                f'"{material.name}" has changed since it was learnt, so it is approximated.'
            )
            return None
        export_context.warn(
            f'"{material.name}" has changed since it was learnt, and is traced as it was. '
            "Learn it again."
        )
    is_textured = LearntMaterial.unpack(learnt_bytes(material), Path(material.name)).is_textured()
    file = export_context.store("learnt", learnt_bytes(material))
    if is_textured:
        export_context.uv_maps[file] = ""
        export_context.learnt_on[file] = source_of(material)[1]
    return Learnt(file)
