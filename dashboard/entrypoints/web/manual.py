"""Turns the packaged Markdown into pages. Links and anchors are written for a repository, and work here too."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from os.path import normpath
from pathlib import Path
from urllib.parse import unquote, urlsplit

from flask import url_for
from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup

from dashboard.core import assets

IMAGES = assets.DOCS / "images"
CONTENTS = assets.DOCS / "README.md"

_markdown = MarkdownIt("commonmark").enable(["table", "strikethrough"])


@dataclass(frozen=True)
class ManualPage:
    title: str
    language: str
    sections: dict[str, str]
    """The main headings, by anchor."""
    html: Markup


@cache
def files() -> dict[str, Path]:
    """Every page but the contents, by its name in a URL."""
    pages = {path.stem: path for path in sorted(assets.DOCS.glob("*.md")) if path != CONTENTS}
    return pages | {"readme": assets.README, "changelog": assets.CHANGELOG}


def page(path: Path) -> ManualPage:
    """A translation is named like `quick-start.es.md`."""
    tokens = _markdown.parse(path.read_text("utf-8"))
    headings = list(_anchor_headings(tokens))
    for token in tokens:
        if alignment := token.attrs.pop("style", None):  # The CSP allows no inline style.
            token.attrSet("class", str(alignment).replace("text-align:", "align-"))
        if token.type == "table_open":  # It may scroll, which the keyboard must be able to do.
            token.attrSet("tabindex", "0")
        _point_at_the_app(token.children or [], path.parent)
    return ManualPage(
        title=next((words for tag, _anchor, words in headings if tag == "h1"), ""),
        language=Path(path.stem).suffix.lstrip(".") or "en",
        sections={anchor: words for tag, anchor, words in headings if tag == "h2"},
        html=Markup(_markdown.renderer.render(tokens, _markdown.options, {})),
    )


def _anchor_headings(tokens: list[Token]) -> Iterator[tuple[str, str, str]]:
    """Gives each heading the anchor that GitHub would, and yields its tag, anchor and words."""
    earlier: Counter[str] = Counter()
    for heading, inline in pairwise(tokens):
        if heading.type == "heading_open":
            words = "".join(each.content for each in inline.children or [] if each.type != "html_inline")
            slug = re.sub(r"[^\w\- ]", "", words.lower()).replace(" ", "-")
            anchor = f"{slug}-{earlier[slug]}" if earlier[slug] else slug
            earlier[slug] += 1
            heading.attrSet("id", anchor)
            yield heading.tag, anchor, words


def _point_at_the_app(inline: list[Token], folder: Path) -> None:
    """A link to a file that is not packaged, such as source code, becomes plain text."""
    for token in inline:
        if token.type == "image":
            token.attrSet("src", url_for("manual.image", name=Path(str(token.attrs["src"])).name))
        elif token.type == "link_open":
            opened = token
            if href := _href(str(token.attrs["href"]), folder):
                token.attrSet("href", href)
            else:
                token.tag, token.attrs = "span", {"title": str(token.attrs["href"]).removeprefix("../")}
        elif token.type == "link_close":
            token.tag = opened.tag


def _href(written: str, folder: Path) -> str | None:
    parts = urlsplit(written)
    if parts.scheme or not parts.path:
        return written
    target, anchor = Path(normpath(folder / unquote(parts.path))), unquote(parts.fragment) or None
    if target == CONTENTS:
        return url_for("manual.index", _anchor=anchor)
    name = next((name for name, path in files().items() if path == target), None)
    return name and url_for("manual.page", name=name, _anchor=anchor)
