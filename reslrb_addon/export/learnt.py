"""A learnt material in place of an approximation."""

from pathlib import Path
from typing import Any

from ...reslrb_core.job.materials import Learnt
from ...reslrb_core.storage.learnt import LearntMaterial
from ..apply.learnt import is_learnt, source_of, stored
from .learnable import fingerprint, obstacle
from .ledger import Ledger


def has_changed(material: Any) -> bool:
    return source_of(material)[0] != fingerprint(material)


def export_learnt(material: Any, ledger: Ledger) -> Learnt | None:
    if not is_learnt(material):
        return None
    if has_changed(material):
        if obstacle(material):
            ledger.warn(
                f'"{material.name}" has changed since it was learnt, so it is approximated.'
            )
            return None
        ledger.warn(
            f'"{material.name}" has changed since it was learnt, and is traced as it was. '
            "Learn it again."
        )
    is_textured = LearntMaterial.unpack(stored(material), Path(material.name)).is_textured()
    file = ledger.store("learnt", stored(material))
    if is_textured:
        ledger.uv_maps[file] = ""
        ledger.learnt_on[file] = source_of(material)[1]
    return Learnt(file)
