import sys
from pathlib import Path

root = Path(sys.argv[1])
for path in sorted(root.glob("*/*.c")):
    lists = "".join(
        p.read_text() for p in (root / "meson.build", path.parent / "meson.build") if p.exists()
    )
    if (
        path.name + "'" not in lists
        and path.name != "main.c"
        and (root.name == "src" or path.parent.name == "probe")
    ):
        print(path.relative_to(root))
