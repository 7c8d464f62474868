"""Check that each part of the project imports only what the architecture allows it."""

import ast
import re
import sys
from collections.abc import Iterator
from importlib.util import resolve_name
from pathlib import Path

ROOT = Path(__file__).parents[1]

_MITSUBA = {"mitsuba", "drjit"}
_SCHEMA = {"numpy", "errors", "geometry", "job"}
_STORED = {*_SCHEMA, "storage"}
_FITTING = {*_STORED, "ensemble", *_MITSUBA}
# What each part may import, beside the standard library and itself. Lower layers come first.
CORE = {
    # Blender may import these: they need only NumPy, and Shapely for a mould.
    "errors": set(),
    "version": set(),
    "geometry": {"numpy", "errors", "shapely"},
    "job": _SCHEMA,
    "storage": _SCHEMA,
    "launch": _STORED,
    "fabrication": {*_STORED, "launch"},
    "goniometry": _STORED,
    # These run in the worker.
    "image": {
        *_STORED,
        *("PIL", "imagecodecs", "tifffile", "pi_heif", "pypdfium2", "resvg_py"),
        *("OpenEXR", "coloraide", "font_source_sans_pro", *_MITSUBA),
    },
    "ensemble": {"errors"},
    "tracer": {"errors", "numpy", *_MITSUBA},
    "neural": _FITTING,
    "plugins": {"errors", "neural", "storage", "tracer", *_MITSUBA},
    "scene": {*_STORED, "neural", "tracer", *_MITSUBA},
    "sheet": {*_SCHEMA, "image", "version", "PIL"},
    "pieces": {*_STORED, "image", "scene", "tracer", *_MITSUBA},
    "plan": {*_STORED, "image", "pieces", "scene", "tracer", *_MITSUBA},
    "optim": {*_FITTING, "image", "pieces", "plan", "scene", "tracer"},
    "report": {*_STORED, "image", "optim", "pieces", "plan", "scene", "sheet", *_MITSUBA},
    "design": {*_STORED, "image", "optim", "plan", "report", "scene"},
    "animation": {*_STORED, "design", "image", "optim", "pieces", "plan", "report"},
    "lightmap": {*_STORED, "scene", "tracer", *_MITSUBA},
    "live": {*_STORED, "image", "lightmap", "plan", "scene", *_MITSUBA},
    "backend": {"errors", "launch", "storage", *_MITSUBA},
    "doctor": {
        *_STORED,
        *("backend", "goniometry", "image", "launch", "scene", "tracer", "version", *_MITSUBA),
    },
    "probe": {"backend", "doctor", "errors", "image", "launch", "storage"},
    "worker": {
        *_STORED,
        *("backend", "design", "fabrication", "image", "launch", "lightmap", "neural", "sheet"),
        *("animation", "io", "live", "report", "drjit"),
    },
    # The library and the command.
    "io": {*_STORED, "image", "ezdxf", "lxml", "pypdf", "shapely", "trimesh", "vl_convert"},
    "setups": {*_STORED, "backend", "image", "io", "launch", "worker", "shapely", "trimesh"},
    "batch": {*_STORED, "backend", "image", "io", "launch", "setups", "distributed"},
    "_api": {*_STORED, "backend", "fabrication", "image", "io", "launch", "plugins", "setups"},
    "__init__": {"_api", "errors", "job"},
    "cli": {
        *_STORED,
        *("__init__", "backend", "batch", "doctor", "fabrication", "launch", "setups", "tqdm"),
        *("io", "version"),
    },
}
_IN_BLENDER = {*_STORED, "fabrication", "goniometry", "launch", "bpy", "mathutils"}
_IN_BLENDER |= {"gpu", "gpu_extras"}
# Each part of the add-on may import those before it.
_ADDON = [
    f"addon.{name}"
    for name in (
        *("arrays", "units", "stored", "to_job", "apply", "measure", "create", "runs", "live"),
        "ui",
    )
]
ALLOWED = CORE | {part: {*_IN_BLENDER, *_ADDON[:index]} for index, part in enumerate(_ADDON)}
# Blender loads these, so they may reach Mitsuba only from inside a function.
LAZY_ONLY = {
    "_api": {"image", "plugins"},
    "setups": {"worker"},
    "worker": _MITSUBA,
    "batch": {"distributed"},
    "backend": _MITSUBA,
    "geometry": {"shapely"},
}


# What tells one kind of piece from another. Of the parts that fit, only pieces/ may know them.
_KINDS = re.compile(
    r"pieces\.(?!(base|constraints|kinds|start|surface|window)\.)|geometry\.displacement"
    r"|\.(Carving|Relief)$"
)
_BLIND_TO_KINDS = {"scene", "plan", "optim", "report", "design", "lightmap"}


def part_of(module: str) -> str:
    package, _, rest = module.removeprefix("root.").partition(".")
    name = rest.partition(".")[0]
    if package == "reslrb_addon":
        return f"addon.{name}"
    if package != "reslrb_core":
        return package
    is_part = (ROOT / package / name).is_dir() or (ROOT / package / f"{name}.py").exists()
    return name if name and is_part else "__init__"


def imports(tree: ast.AST, package: str) -> Iterator[tuple[ast.stmt, str]]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from ((node, alias.name) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from ((node, f"{module}.{alias.name}") for alias in node.names)


def _is_standard(module: str) -> bool:
    return module.partition(".")[0] in sys.stdlib_module_names


def violations(file: Path, source: str) -> Iterator[str]:
    """`file` is relative to the project's root."""
    part = part_of(".".join(file.with_suffix("").parts))
    tree = ast.parse(source)
    for node, module in imports(tree, ".".join(("root", *file.parent.parts))):
        used, place = part_of(module), f"{file}:{node.lineno}"
        if module.startswith("reslrb_"):
            yield f"{place}: import {module} relatively, since Blender renames the package"
        elif used != part and not _is_standard(module) and used not in ALLOWED.get(part, ()):
            yield f"{place}: {part} may not import {used}"
        elif part in _BLIND_TO_KINDS and _KINDS.search(module):
            yield f"{place}: only pieces may ask which kind a piece is"
        elif used in LAZY_ONLY.get(part, ()) and node in tree.body:
            yield f"{place}: {part} may import {used} only inside a function"


def main() -> int:
    files = sorted(ROOT.glob("reslrb_*/**/*.py"))
    found = [v for file in files for v in violations(file.relative_to(ROOT), file.read_text())]
    print("\n".join(found) or f"Import boundaries hold in {len(files)} files")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
