"""Fail unless each link, picture and anchor of the built manual leads somewhere. `make docs` runs this."""

import sys
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote, urlsplit


class Page(HTMLParser):
    def __init__(self, path: Path):
        super().__init__()
        self.anchors = {""}
        self.links = set()
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.anchors |= {value for name, value in attrs if name == "id"}
        self.links |= {value for name, value in attrs if name in ("href", "src") and value}


def dead_links(site: Path) -> list[str]:
    pages = {path: Page(path) for path in site.resolve().rglob("*.html")}
    dead = []
    for path, page in pages.items():
        for link in sorted(page.links):
            parts = urlsplit(link)
            if parts.scheme:
                continue
            target = (path.parent / unquote(parts.path)).resolve() if parts.path else path
            found = unquote(parts.fragment) in pages[target].anchors if target in pages else target.exists()
            if not found:
                dead.append(f"{path}: {link}")
    return dead


if __name__ == "__main__":
    sys.exit("\n".join(dead_links(Path("_docs"))) or None)
