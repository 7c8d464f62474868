"""The notices of all that a zip's wheels hold: their own licence files, and those they lack."""

import json
import re
import tomllib
import zipfile
from collections.abc import Iterable, Iterator
from importlib import resources
from pathlib import Path

from packaging.utils import parse_wheel_filename

_UNLICENSED_PARTS = Path(__file__).parents[1] / "requirements/notices.toml"
_LICENCE_FILE = re.compile(r"(?i)licen[cs]e|copying|notice")
_HEAD = """ResLRB is under the GPL, version 3 or later, whose text is in LICENSE. These are the
notices of the packages that it brings. Those of LLVM are in reslrb_core/libllvm/licences."""


def notices(wheels: Iterable[Path]) -> str:
    sections, licences = [_HEAD], set()
    for wheel in wheels:
        name, version, *_ = parse_wheel_filename(wheel.name)
        with zipfile.ZipFile(wheel) as archive:
            files = [n for n in archive.namelist() if _LICENCE_FILE.search(n) and n[-1] != "/"]
            if not files:
                raise ValueError(f"{wheel.name} comes without a licence")
            for file in files:
                text = archive.read(file).decode(errors="replace")
                sections.append(_section(f"{name} {version}: {file}", text))
            parts = sorted(set(_parts(name, archive)))
        if parts:
            lines = (f"{part}: {licence}. Copyright: {holder}" for part, licence, holder in parts)
            sections.append(_section(f"{name} {version} also holds", "\n".join(lines)))
        licences |= {word for _, licence, _ in parts for word in re.findall(r"[\w.-]+", licence)}
    for licence in sorted(licences - {"AND", "OR", "WITH"}):
        sections.append(_section(f"The licence {licence}", _standard_text(licence)))
    return "\n\n".join(sections) + "\n"


def _parts(name: str, wheel: zipfile.ZipFile) -> Iterator[tuple[str, str, str]]:
    """The name, the licence and the copyright holder of each Rust crate and each listed part."""
    for part, facts in tomllib.loads(_UNLICENSED_PARTS.read_text()).get(name, {}).items():
        yield part, *facts
    for bill in (each for each in wheel.namelist() if re.search(r"/sboms/.*\.json$", each)):
        for crate in json.loads(wheel.read(bill)).get("components", ()):
            if crate.get("purl", "").startswith("pkg:cargo/"):
                holder = crate.get("author") or f"The authors of {crate['name']}"
                licence = crate["licenses"][0]["expression"]
                yield f"{crate['name']} {crate['version']}", licence, holder


def _standard_text(licence: str) -> str:
    text = resources.files("spdx") / "data" / f"{licence}.txt"
    if not text.is_file():  # Newer ones, which only crates that run at compile time have.
        return f"https://spdx.org/licenses/{licence}"
    # SPDX marks the words that may vary.
    return re.sub(r"<<var;.*?original=(.*?);match=.*?>>", r"\1", text.read_text("utf-8"))


def _section(title: str, text: str) -> str:
    return f"{'=' * 79}\n{title}\n{'=' * 79}\n{text.strip()}"
