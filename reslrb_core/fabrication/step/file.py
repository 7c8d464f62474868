"""A whole STEP file: its header, its solids and the product that they are."""

from typing import BinaryIO, cast

from ...geometry.carving import Carving, Shape
from ...geometry.plate import Plate
from ...geometry.pose import FLAT, has_flat_back
from ...geometry.topology import open_edges
from ..mould import Body, Mould, unsuitable
from .entities import Entities, listed
from .facets import modelled_solid
from .plates import mould_solid, plate_solids


def export_step(body: Body, name: str, share: float, stream: BinaryIO) -> list[str]:
    shape = body.casting if isinstance(body, Mould) else body
    if not (plate := Plate.of(shape)):
        _check_is_modelled_simply(shape, name)
    text = _text(name)
    stream.write(
        "ISO-10303-21;\nHEADER;\nFILE_DESCRIPTION(('A caustic piece, in millimetres'),'2;1');\n"
        f"FILE_NAME({text},'',(''),(''),'ResLRB','ResLRB','');\n"
        "FILE_SCHEMA(('AUTOMOTIVE_DESIGN { 1 0 10303 214 1 1 1 1 }'));\nENDSEC;\nDATA;\n".encode()
    )
    entities, notes = Entities(stream, max(shape.reliefs[0].size)), []
    if plate and isinstance(body, Mould):
        solids = [mould_solid(entities, body, plate, share)]
    elif plate:
        solids = plate_solids(entities, plate, share)
    else:
        solids = [modelled_solid(entities, cast(Carving, shape), share)]
        notes.append("Its shaped face is smooth. The rest has the flat facets that were modelled.")
    _product(entities, text, solids)
    stream.write(b"ENDSEC;\nEND-ISO-10303-21;\n")
    return notes


def _check_is_modelled_simply(shape: Shape, name: str) -> None:
    is_level = all(abs(each.to_world[2, 2]) > 1 - FLAT for each in shape.reliefs)
    if not (is_level and has_flat_back(shape)) or open_edges(cast(Carving, shape).blank.faces).size:
        raise unsuitable(name, "STEP", "a flat back under its shaped face")


def _product(entities: Entities, name: str, solids: list[str]) -> None:
    length = entities.add("(LENGTH_UNIT()NAMED_UNIT(*)SI_UNIT(.MILLI.,.METRE.))")
    angle = entities.add("(NAMED_UNIT(*)PLANE_ANGLE_UNIT()SI_UNIT($,.RADIAN.))")
    solid_angle = entities.add("(NAMED_UNIT(*)SI_UNIT($,.STERADIAN.)SOLID_ANGLE_UNIT())")
    accuracy = entities.add(
        f"UNCERTAINTY_MEASURE_WITH_UNIT(LENGTH_MEASURE(1.E-03),{length},'distance_accuracy_value','')"
    )
    context = entities.add(
        f"(GEOMETRIC_REPRESENTATION_CONTEXT(3)GLOBAL_UNCERTAINTY_ASSIGNED_CONTEXT(({accuracy}))"
        f"GLOBAL_UNIT_ASSIGNED_CONTEXT(({length},{angle},{solid_angle}))"
        "REPRESENTATION_CONTEXT('',''))"
    )
    shape = entities.new("ADVANCED_BREP_SHAPE_REPRESENTATION", listed(solids), context)
    application = entities.add("APPLICATION_CONTEXT('automotive design')")
    entities.add(
        "APPLICATION_PROTOCOL_DEFINITION('international standard','automotive_design',2000,"
        f"{application})"
    )
    field = entities.new("PRODUCT_CONTEXT", application, "'mechanical'")
    product = entities.add(f"PRODUCT({name},{name},'',({field}))")
    version = entities.new("PRODUCT_DEFINITION_FORMATION", "''", product)
    stage = entities.add(f"PRODUCT_DEFINITION_CONTEXT('part definition',{application},'design')")
    definition = entities.add(f"PRODUCT_DEFINITION('design','',{version},{stage})")
    form = entities.new("PRODUCT_DEFINITION_SHAPE", "''", definition)
    entities.add(f"SHAPE_DEFINITION_REPRESENTATION({form},{shape})")


def _text(name: str) -> str:
    """Whatever is not plainly harmless is written by its code."""
    coded = (
        each if each.isascii() and (each.isalnum() or each in " ._-") else _coded(each)
        for each in name[:120]
    )
    return f"'{''.join(coded)}'"


def _coded(letter: str) -> str:
    code = ord(letter) if not 0xD800 <= ord(letter) <= 0xDFFF else 0xFFFD
    return f"\\X2\\{code:04X}\\X0\\" if code <= 0xFFFF else f"\\X4\\{code:08X}\\X0\\"
