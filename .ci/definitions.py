"""For `make docs`: mark each definition on its page, and link the names in prose to them. pyproject.toml names this."""

import ast
import re
from collections import defaultdict
from functools import cache
from pathlib import Path

from fastcore.nbio import mk_cell, read_nb
from nbdev.process import Processor

ROOT = Path(__file__).parents[1]
API = "guide/api.ipynb"
# Code blocks, headings, listed arguments and links are matched only so that the names in them are passed over.
PROSE = re.compile(r"^```(?s:.*?)^```|^#.*|^- `[^`]+`:|\[[^\[\]]*\]\([^)]*\)|`(?P<code>[^`\n]+)`", re.MULTILINE)


def defined(source: str) -> list[str]:
    """The functions, classes and constants of a module or a cell."""
    names = []
    for node in ast.parse(source).body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            names.append(node.name)
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            names += [target.id for target in targets if isinstance(target, ast.Name)]
    return names


@cache
def homes() -> dict[str, str]:
    """The notebook of each name that just one defines."""
    found = defaultdict(list)
    for module in ROOT.glob("rlf_nb/*/*.py"):
        for name in defined(module.read_text(encoding="utf-8")):
            found[name].append(f"{module.parent.name}/{module.stem}.ipynb")
    return {name: pages[0] for name, pages in found.items() if len(pages) == 1}


@cache
def public() -> set[str]:
    outputs = [output for cell in read_nb(ROOT / "nbs" / API).cells for output in cell.get("outputs", [])]
    text = "\n".join("".join(output["data"]["text/markdown"]) for output in outputs)
    return set(re.findall(r"^#+ `(.+)`$", text, re.MULTILINE))


def address(code: str) -> str | None:
    """Where a name, or a call of one, is defined. A lone word such as `budget` could be anything, so it has none."""
    match = re.fullmatch(r"([\w.]+)(\(.*\))?", code)
    if not match or re.fullmatch(r"[a-z]+|[A-Z]", match[1]):
        return None
    name = re.sub(r"^(study|policy)\.", lambda owner: owner[0].title(), match[1].removeprefix("rlf."))
    owner = name.partition(".")[0]
    for each in (name, owner, f"Study.{name}"):
        if each in public():
            return f"/{API}#{each.lower()}"
    if owner in homes() and (owner == name or owner[0].isupper()):
        return f"/{homes()[owner]}#def-{owner}"
    return None


def linked(text: str, own: list[str]) -> str:
    """The text with its names linked, but for those that are defined beside it."""

    def link(match: re.Match) -> str:
        code = match["code"]
        target = code and re.split(r"[.(]", code)[0] not in own and address(code)
        return f"[{match[0]}]({target})" if target else match[0]

    return PROSE.sub(link, text)


class Definitions(Processor):
    """Shows an `exports` cell, folds any other exported cell, and drops one that only imports."""

    def begin(self) -> None:
        self.own = []
        cells = []
        for cell in self.nb.cells:
            if cell.cell_type == "code" and cell.directives_.keys() & {"export", "exporti", "exports", "default_exp"}:
                names = defined(cell.source)
                if not names:
                    continue
                self.own += names
                cells.append(mk_cell("".join(f"[]{{#def-{name}}}" for name in names), "markdown"))
                if "exports" not in cell.directives_:
                    summary = ", ".join(f"`{name}`" for name in names)
                    cell.source = f'#| code-fold: true\n#| code-summary: "{summary}"\n{cell.source}'
            cells.append(cell)
        self.nb.cells = cells

    def cell(self, cell) -> None:
        if cell.cell_type == "markdown":
            cell.source = linked(cell.source, self.own)
        for output in cell.get("outputs", []):
            if text := output.get("data", {}).get("text/markdown"):
                output["data"]["text/markdown"] = linked("".join(text), self.own)
