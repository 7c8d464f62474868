"""A made-up conda channel, which stands in for packages of LLVM that cannot be fetched."""

import hashlib
import io
import json
import tarfile


def make_channel(folder, subdir, packages):
    """`packages` has each one's files and dependencies by name. A file given as str is a link."""
    records = {}
    for each in (subdir, "noarch"):
        (folder / each).mkdir(parents=True)
    for name, (files, depends) in packages.items():
        record = {"name": name, "version": "19.1", "build": "0", "build_number": 0}
        record |= {"depends": depends, "license": "MIT", "subdir": subdir, "timestamp": 10**12}
        about = {"info/index.json": json.dumps(record).encode(), "info/licenses/LICENSE": b"MIT"}
        path = folder / subdir / f"{name}-19.1-0.tar.bz2"
        with tarfile.open(path, "w:bz2") as archive:
            for file, content in (about | files).items():
                entry = tarfile.TarInfo(file)
                if isinstance(content, str):
                    entry.type, entry.linkname, content = tarfile.SYMTYPE, content, b""
                entry.size = len(content)
                archive.addfile(entry, io.BytesIO(content))
        records[path.name] = record | {"sha256": hashlib.sha256(path.read_bytes()).hexdigest()}
    for each, listed in ((subdir, records), ("noarch", {})):
        (folder / each / "repodata.json").write_text(json.dumps({"packages": listed}))
    return folder.as_uri()
