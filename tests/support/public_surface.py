"""What scripts may rely on outside Blender, a fact to a line. A release may only add lines.

`python tests/support/public_surface.py` prints them, for the list of a new release.
"""

import argparse
import ast
import dataclasses
import inspect
from contextlib import suppress
from pathlib import Path

import reslrb_core
from reslrb_core.cli.arguments import parser

MATERIAL = Path(__file__).parents[1] / "stored/material-format-1.npz"
PLUGINS = (
    {"type": "reslrb"},
    {"type": "reslrb", "max_depth": 4, "rr_depth": 2, "hide_emitters": True},
    {"type": "reslrb_learnt", "filename": str(MATERIAL)},
)


def facts():
    return [*commands(), *library(), *plugins()]


def commands():
    (chooser,) = (action for action in parser()._actions if action.dest == "command")
    for name, command in chooser.choices.items():
        required = [(a.option_strings or [a.metavar])[0] for a in command._actions if a.required]
        yield f"reslrb {name}: needs {required}"
        for action in command._actions:
            for flag in action.option_strings or [action.metavar]:
                # A value that may be left out is still given in the same way.
                number, nargs = (
                    _kind_of_number(action),
                    None if action.nargs == "?" else action.nargs,
                )
                yield f"reslrb {name} {flag}:{number} nargs={nargs} default={action.default}"
                yield from (f"reslrb {name} {flag} {choice}" for choice in action.choices or ())


def _kind_of_number(action):
    if action.type is int:
        return " int"
    with suppress(TypeError, argparse.ArgumentTypeError):
        return " float" * (action.type("2.5e1") in (25, (25, 25), (25, None)))
    return ""


def broken(released, present):
    """The released facts that no longer hold. A command or a function may come to need less."""

    def needs(facts):
        parts = (fact.partition(": needs ") for fact in facts)
        return {name: set(ast.literal_eval(listed)) for name, found, listed in parts if found}

    now = needs(present)
    kept = {name for name, then in needs(released).items() if name in now and now[name] <= then}
    # An argument that was needed may now have a default.
    present = {*present, *(fact.partition("=")[0] for fact in present)}
    return {f for f in set(released) - present if f.partition(": needs ")[0] not in kept}


def library():
    for name in reslrb_core.__all__:
        value = getattr(reslrb_core, name)
        if inspect.isclass(value) and issubclass(value, Exception):
            yield f"{name}: an exception"
            continue
        parameters = inspect.signature(value).parameters.values()
        yield f"{name}: needs {[each.name for each in parameters if each.default is each.empty]}"
        for place, each in enumerate(parameters):
            where = "keyword" if each.kind is each.KEYWORD_ONLY else f"argument {place}"
            default = "" if each.default is each.empty else f"={each.default!r}"
            yield f"{name}: {where} {each.name}{default}"
        if dataclasses.is_dataclass(value):
            yield from (f"{name}.{field.name}" for field in dataclasses.fields(value))


def plugins():
    reslrb_core.register()
    import mitsuba as mi

    for properties in PLUGINS:
        plugin = mi.load_dict(properties)  # It refuses a property that the plugin does not read.
        kind = "BSDF" if isinstance(plugin, mi.BSDF) else "integrator"
        yield f"Mitsuba {kind} {properties['type']}: takes {list(properties)[1:]}"
        if hasattr(plugin, "non_finite_paths"):
            yield f"Mitsuba {kind} {properties['type']}.non_finite_paths"


if __name__ == "__main__":
    print(*dict.fromkeys(facts()), sep="\n")
