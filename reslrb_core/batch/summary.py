"""What a batch leaves to be read: a line for each entry, and a contact sheet."""

import base64
import json
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from html import escape
from pathlib import Path

from ..errors import ReslrbError
from ..storage import files
from ..storage.sharing import without_folders
from .entries import SHEET, TABLE, Entry

_COLUMNS = {"given", "folder", "state", "error", "report"}
_HEAD = '<head><meta charset="utf-8"><title>Contact sheet</title><style>'
_STYLE = """
body { font: 14px/1.4 system-ui, sans-serif; margin: 2em }
main { display: grid; gap: 20px; grid-template-columns: repeat(auto-fill, 256px) }
figure { margin: 0; overflow-wrap: anywhere; break-inside: avoid }
img, .none { display: block; width: 256px; height: 256px; object-fit: contain; background: #111 }
.none { background: #eee }
.failed { color: #b00 }
"""
_EARLIER = (
    "An earlier release began this job, for a piece in a mask and with that release's light and "
    "glass. For today's defaults, give another --out.",
)


def lines_of(entries: Sequence[Entry]) -> list[str]:
    lines = []
    for each in entries:
        lines.append(f"{_state(each):8} {each.given}: {_outcome(each)}")
        warnings = (
            each.report.warnings if each.report else ()
        ) + _EARLIER * each.has_earlier_defaults
        lines += [f"{'':8} warning: {warning}" for warning in warnings]
    return [*lines, _tally(entries)]


def check_is_ours(out: Path) -> None:
    """A batch replaces only a summary and a contact sheet that a batch wrote."""
    for path, is_ours in ((out / TABLE, _is_our_table), (out / SHEET, _is_our_sheet)):
        if path.exists() and not is_ours(files.read(path)):
            raise ReslrbError(
                f'"{path}" is not from a batch, and would be overwritten. '
                "Move it, or choose another folder with --out."
            )


def write_summary(entries: Sequence[Entry], out: Path) -> None:
    check_is_ours(out)
    rows = [
        {
            "given": str(each.given),
            "folder": each.folder and str(each.folder.path),
            "state": _state(each),
            "error": each.error,
            "report": each.report and asdict(each.report),
        }
        for each in entries
    ]
    files.write(out / TABLE, json.dumps(rows, indent=2).encode() + b"\n")
    page = (
        f'<!doctype html>\n<html lang="en">\n{_HEAD}{_STYLE}</style></head>\n'
        f"<body><h1>{_tally(entries)}</h1>\n"
        f"<main>{''.join(map(_figure, entries))}</main></body></html>\n"
    )
    files.write(out / SHEET, page.encode(errors="replace"))


def _is_our_table(content: bytes) -> bool:
    with suppress(ValueError, TypeError, AttributeError, RecursionError):
        rows = json.loads(content)
        return bool(rows) and all(row.keys() == _COLUMNS for row in rows)
    return False


def _is_our_sheet(content: bytes) -> bool:
    return _HEAD.encode() in content and b" already finished, " in content


def _state(entry: Entry) -> str:
    return "failed" if entry.error else "skipped" if entry.was_finished else "done"


def _tally(entries: Sequence[Entry]) -> str:
    done, skipped, failed = map(list(map(_state, entries)).count, ("done", "skipped", "failed"))
    return f"{done} done, {skipped} already finished, {failed} failed"


def _outcome(entry: Entry) -> str:
    return entry.error or f'{entry.report}, in "{entry.folder and entry.folder.path}"'


def _figure(entry: Entry) -> str:
    picture = '<div class="none"></div>'
    with suppress(ReslrbError):
        results = entry.folder.result_files() if entry.folder and entry.report else []
        if images := [path for path in results if path.suffix == ".png"]:
            shown = next((path for path in images if path.stem == "caustic"), images[0])
            encoded = base64.b64encode(files.read(shown)).decode()
            picture = f'<img alt="" src="data:image/png;base64,{encoded}">'
    notes = [_outcome(entry), *(entry.report.warnings if entry.report else ())]
    lines = "<br>".join(escape(_shareable(note, entry)) for note in notes)
    caption = f"<b>{escape(_name_of(entry.given))}</b><br>{lines}"
    return f'<figure class="{_state(entry)}">{picture}<figcaption>{caption}</figcaption></figure>\n'


def _shareable(note: str, entry: Entry) -> str:
    for path in (entry.given, *([entry.folder.path] if entry.folder else ())):
        note = note.replace(f'"{path}"', f'"{_name_of(path)}"')
    return without_folders(note)


def _name_of(path: Path) -> str:
    return Path(os.path.abspath(path)).name
