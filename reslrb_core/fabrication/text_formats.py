"""The mesh formats that spell their numbers out: OBJ and 3MF."""

import zipfile
from typing import IO, BinaryIO

import numpy as np

from ..geometry.mesh import Mesh

_ROWS_AT_ONCE = 2**15
_XML = '<?xml version="1.0" encoding="UTF-8"?>\n'
_PACKAGE = "http://schemas.openxmlformats.org/package/2006"
_MODEL = "3D/3dmodel.model"


def write_obj(mesh: Mesh, stream: BinaryIO) -> None:
    stream.write(b"# ResLRB caustic, in millimetres\n")
    _write_rows(stream, "v %.9g %.9g %.9g\n", mesh.vertices.astype(np.float32))
    _write_rows(stream, "f %d %d %d\n", mesh.faces + 1)


def write_3mf(mesh: Mesh, stream: BinaryIO) -> None:
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(
            "[Content_Types].xml",
            f'{_XML}<Types xmlns="{_PACKAGE}/content-types"><Default Extension="rels" '
            'ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
            '<Default Extension="model" '
            'ContentType="application/vnd.ms-package.3dmanufacturing-3dmodel+xml"/></Types>',
        )
        archive.writestr(
            "_rels/.rels",
            f'{_XML}<Relationships xmlns="{_PACKAGE}/relationships"><Relationship Id="model" '
            f'Target="/{_MODEL}" '
            'Type="http://schemas.microsoft.com/3dmanufacturing/2013/01/3dmodel"/></Relationships>',
        )
        with archive.open(_MODEL, "w") as model:
            model.write(
                f'{_XML}<model unit="millimeter" '
                'xmlns="http://schemas.microsoft.com/3dmanufacturing/core/2015/02">'
                '<resources><object id="1" type="model"><mesh><vertices>\n'.encode()
            )
            vertices = mesh.vertices.astype(np.float32)
            _write_rows(model, '<vertex x="%.9g" y="%.9g" z="%.9g"/>\n', vertices)
            model.write(b"</vertices><triangles>\n")
            _write_rows(model, '<triangle v1="%d" v2="%d" v3="%d"/>\n', mesh.faces)
            model.write(
                b"</triangles></mesh></object></resources>"
                b'<build><item objectid="1"/></build></model>'
            )


def _write_rows(stream: IO[bytes], pattern: str, rows: np.ndarray) -> None:
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        part = rows[start : start + _ROWS_AT_ONCE]
        stream.write(((pattern * len(part)) % tuple(part.ravel().tolist())).encode())
