"""Write the options in docs/reference.md from the declarations in `wordflip.core.options`.

python scripts/build_options_page.py
"""

from dataclasses import Field, fields
from pathlib import Path
from typing import Any, get_args

from wordflip.cli.flags import has_off_switch
from wordflip.core.options import AttackOptions, DataOptions, ModelOptions, Transport, flag_name

PAGE = Path(__file__).parents[1] / "docs/reference.md"
START, END = "<!-- options: start -->\n", "\n<!-- options: end -->"


def row(spec: Field[Any]) -> str:
    flag = flag_name(spec.name)
    if spec.metadata["setting"]:
        flag += "=true"
    elif has_off_switch(spec.type, spec.default):
        flag = f"{flag}`, `--no-{flag[2:]}"
    shown = spec.default not in (None, ()) and not isinstance(spec.default, bool)
    meaning, least, most = (spec.metadata[key] for key in ("help", "least", "most"))
    if choices := [choice for choice in get_args(spec.type) if isinstance(choice, str)]:
        meaning += f" One of {', '.join(choices)}."
    elif most is not None and (least, most) != (0, 1):
        meaning += f" From {least} to {most}."
    return f"- `{flag}`{f' (`{spec.default}`)' if shown else ''}: {meaning}\n"


def page() -> str:
    before, rest = PAGE.read_text(encoding="utf-8").split(START)
    parts = [before, START]
    for group in (AttackOptions, DataOptions, ModelOptions, Transport):
        parts.append(f"\n### {group.__doc__}\n\n")
        parts += map(row, fields(group))
    return "".join([*parts, rest[rest.index(END) :]])


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
