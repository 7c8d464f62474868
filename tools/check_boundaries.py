"""Check that each part of the project imports only what the architecture allows it."""

import ast
import sys
from collections.abc import Iterator
from importlib.util import resolve_name
from pathlib import Path

ROOT = Path(__file__).parents[1]

_MITSUBA = {"mitsuba", "drjit"}
_PLAIN = {"numpy", "errors", "fabricate"}
# Beside the standard library and the part itself. A part of the core goes by its bare name.
ALLOWED = {
    "errors": set(),
    "memory": set(),
    "ensemble": {"errors"},
    "adam": _MITSUBA,
    "fabricate": _PLAIN,
    "job": _PLAIN,
    "llvm": {"job", "drjit"},
    "backend": {"errors", "llvm", "tracer", *_MITSUBA},
    "probe": {"backend", "llvm"},
    "picture": {*_PLAIN, "job", "PIL", "imagecodecs", "tifffile", "mitsuba"},
    "tracer": {"errors", *_MITSUBA},
    "neural": {*_PLAIN, "adam", "ensemble", "job", *_MITSUBA},
    "scene": {*_PLAIN, "job", "neural", "tracer", *_MITSUBA},
    "design": {
        *_PLAIN,
        "adam",
        "ensemble",
        "job",
        "picture",
        "scene",
        "sheet",
        "tracer",
        *_MITSUBA,
    },
    "sheet": {*_PLAIN, "job", "picture"},
    "lightmap": {*_PLAIN, "job", "scene", "tracer", *_MITSUBA},
    "publisher": {*_PLAIN, "design", "job", "picture"},
    "worker": {
        *_PLAIN,
        "backend",
        "design",
        "job",
        "lightmap",
        "memory",
        "neural",
        "picture",
        "publisher",
        "sheet",
    },
    "_api": {"backend", "fabricate", "job", "neural", "picture", "tracer"},
    "batch": {"errors", "job", "picture", "distributed"},
    "__init__": {"_api", "errors", "job"},
    "cli": {"__init__", "batch", "errors", "fabricate", "job", "tqdm"},
    "reslrb_addon": {"bpy", "mathutils", "numpy", "job", "fabricate"},
}
# Blender loads these, so they may reach Mitsuba only from inside a function.
LAZY_ONLY = {
    "_api": {"neural", "picture", "tracer"},
    "batch": {"distributed"},
    "backend": {"tracer", *_MITSUBA},
    "llvm": _MITSUBA,
}


def part_of(module: str) -> str:
    package, _, rest = module.removeprefix("root.").partition(".")
    if package != "reslrb_core":
        return package
    name = rest.partition(".")[0]
    is_part = (ROOT / package / name).is_dir() or (ROOT / package / f"{name}.py").exists()
    return name if name and is_part else "__init__"


def imports(tree: ast.AST, package: str) -> Iterator[tuple[ast.stmt, str]]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from ((node, alias.name) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from ((node, f"{module}.{alias.name}") for alias in node.names)


def violations(file: Path, source: str) -> Iterator[str]:
    """`file` is relative to the project's root."""
    part = part_of(".".join(file.with_suffix("").parts))
    tree = ast.parse(source)
    for node, module in imports(tree, ".".join(("root", *file.parent.parts))):
        used, place = part_of(module), f"{file}:{node.lineno}"
        if module.startswith("reslrb_"):
            yield f"{place}: import {module} relatively, since Blender renames the package"
        elif used != part and used not in sys.stdlib_module_names | ALLOWED.get(part, set()):
            yield f"{place}: {part} may not import {used}"
        elif used in LAZY_ONLY.get(part, ()) and node in tree.body:
            yield f"{place}: {part} may import {used} only inside a function"


def main() -> int:
    files = sorted(ROOT.glob("reslrb_*/**/*.py"))
    found = [v for file in files for v in violations(file.relative_to(ROOT), file.read_text())]
    print("\n".join(found) or f"Import boundaries hold in {len(files)} files")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
