"""A learnt material, kept on Blender's own so that it travels with the file."""

from pathlib import Path
from typing import Any

from ...reslrb_core.storage.learnt import LearntMaterial

# Stored .blend files hold these properties of a material.
_FILE, _SOURCE = "reslrb_learnt", "reslrb_learnt_from"


def apply_learnt(material: Any, content: bytes, path: Path) -> None:
    """`path` names the content, should it be refused."""
    source = LearntMaterial.unpack(content, path).source
    material[_FILE], material[_SOURCE] = (
        content,
        source.astype("u1").tobytes().decode(errors="replace"),
    )


def remove_learnt(material: Any) -> None:
    for key in (_FILE, _SOURCE):
        material.pop(key, None)


def is_learnt(material: Any) -> bool:
    return material is not None and _FILE in material


def learnt_bytes(material: Any) -> bytes:
    return content if isinstance(content := material[_FILE], bytes) else b""


def source_text(nodes: str, mesh_name: str) -> str:
    return f"{nodes} {mesh_name}"


def source_of(material: Any) -> tuple[str, str]:
    """The fingerprint of the nodes that were learnt, and the mesh that they were measured on."""
    nodes, _, mesh_name = str(material.get(_SOURCE, "")).partition(" ")
    return nodes, mesh_name
