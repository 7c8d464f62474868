"""Messages for a file that is sent on, which must not tell the user's folders."""

import re

_QUOTED = re.compile(r'"([^"]*)"')
_ABSOLUTE_OR_A_FILE = re.compile(r"^([/\\]|[A-Za-z]:[/\\])|\.[A-Za-z0-9]{2,5}$")


def without_folders(message: str) -> str:
    """Each path in quotes is cut to its last name. Another text, such as "AC/DC", stays."""

    def cut(quoted: re.Match[str]) -> str:
        if not _ABSOLUTE_OR_A_FILE.search(quoted[1]):
            return quoted[0]
        return '"' + re.split(r"[/\\]", quoted[1])[-1] + '"'

    return _QUOTED.sub(cut, message)
