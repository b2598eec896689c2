#!/usr/bin/env python3
"""Makes the page one document: bundle.py OUTPUT TEMPLATE FILE...

The files are style sheets, and modules in the order of their imports. The modules become one, so
no two may define the same name. The template's policy lets only this style and this script apply.
"""

import base64
import hashlib
import re
import sys
from pathlib import Path


def digest(text: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()


def join(paths: tuple[str, ...], suffix: str) -> str:
    text = "\n".join(Path(path).read_text("utf-8") for path in paths if path.endswith(suffix))
    if found := re.search(r"</s(cript|tyle)|<!--", text, re.IGNORECASE):
        sys.exit(f"bundle.py: {found[0]} cannot stand inside the page")
    return text


def main(target: str, template: str, *paths: str) -> None:
    style = join(paths, ".css")
    script = re.sub(r'^import {[^}]*}\s+from "[^"]*";\n', "", join(paths, ".js"), flags=re.M)
    parts = {
        "STYLE": style,
        "STYLE_HASH": digest(style),
        "SCRIPT": script,
        "SCRIPT_HASH": digest(script),
    }
    document = re.sub(r"@(\w+)@", lambda name: parts[name[1]], Path(template).read_text("utf-8"))
    Path(target).write_text(document, "utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
