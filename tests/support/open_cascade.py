"""STEP files as OpenCascade reads them, which shares nothing with our writer."""

import numpy as np
import trimesh
from OCP.BRep import BRep_Tool
from OCP.BRepCheck import BRepCheck_Analyzer
from OCP.BRepGProp import BRepGProp
from OCP.BRepMesh import BRepMesh_IncrementalMesh
from OCP.GProp import GProp_GProps
from OCP.STEPControl import STEPControl_Reader
from OCP.StlAPI import StlAPI_Writer
from OCP.TopAbs import TopAbs_FACE, TopAbs_SOLID
from OCP.TopExp import TopExp_Explorer
from OCP.TopoDS import TopoDS


class StepSolid:
    """The file must hold exactly one."""

    def __init__(self, path):
        reader = STEPControl_Reader()
        reader.ReadFile(str(path))
        reader.TransferRoots()
        (self._solid,) = _parts(reader.OneShape(), TopAbs_SOLID)

    def is_valid(self):
        return BRepCheck_Analyzer(self._solid).IsValid()

    def volume(self):
        properties = GProp_GProps()
        BRepGProp.VolumeProperties_s(self._solid, properties)
        return properties.Mass()

    def surfaces(self, kind=""):
        found = (BRep_Tool.Surface_s(TopoDS.Face(f)) for f in _parts(self._solid, TopAbs_FACE))
        return [each for each in found if kind in each.DynamicType().Name()]

    def meshed(self, path, deflection, degrees):
        BRepMesh_IncrementalMesh(self._solid, deflection, False, np.radians(degrees))
        writer = StlAPI_Writer()
        writer.ASCIIMode = False
        writer.Write(self._solid, str(path))
        return trimesh.load_mesh(path)


def _parts(shape, kind):
    explorer = TopExp_Explorer(shape, kind)
    while explorer.More():
        yield explorer.Current()
        explorer.Next()
