"""3MF: a zip that holds the mesh as XML, with its units."""

import zipfile
from typing import BinaryIO

import numpy as np

from ..geometry.mesh import Mesh
from .text import write_rows

_XML = '<?xml version="1.0" encoding="UTF-8"?>\n'
_PACKAGE = "http://schemas.openxmlformats.org/package/2006"
_MODEL = "3D/3dmodel.model"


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
            write_rows(model, '<vertex x="%.9g" y="%.9g" z="%.9g"/>\n', vertices)
            model.write(b"</vertices><triangles>\n")
            write_rows(model, '<triangle v1="%d" v2="%d" v3="%d"/>\n', mesh.faces)
            model.write(
                b"</triangles></mesh></object></resources>"
                b'<build><item objectid="1"/></build></model>'
            )
