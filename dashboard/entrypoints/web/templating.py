"""What every template can use."""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from flask import Flask
from jinja2.environment import TemplateModule

from dashboard.core import clock, i18n
from dashboard.entrypoints.web import access, badges, formats, htmx, layout, links, scope, static_files
from dashboard.mirror.deliveries.filters import NO_TYPE

REPEATED = ("badge", "connection", "csrf", "endpoint", "error_text", "event_type", "icon")
"""The macros of `ui.html` that a list calls with the same few values, row after row."""


def init_app(app: Flask) -> None:
    jinja = app.jinja_env
    jinja.trim_blocks = jinja.lstrip_blocks = True
    jinja.filters.update(
        age=formats.age,
        amount_parts=formats.amount_parts,
        at_most=i18n.at_most,
        duration=i18n.duration,
        from_now=formats.from_now,
        number=i18n.number,
        percent=formats.percent,
        rfc3339=clock.rfc3339,
        seconds=formats.seconds,
        shown_url=formats.shown_url,
        size=formats.size,
        tone=badges.tone,
        utc=clock.in_utc_with_seconds,
        word=badges.word,
    )
    jinja.tests["ahead"] = lambda moment: bool(moment) and clock.is_ahead(moment)
    jinja.tests["implied"] = scope.is_implied
    jinja.globals.update(
        NO_TYPE=NO_TYPE,
        here=links.here,
        is_refresh=htmx.is_htmx,
        link=links.link,
        may=access.may,
        now=clock.now,
        page_of=links.page_of,
        reads_payloads=access.reads_payloads,
        signed_in=access.signed_in,
        url_for=links.path_of,
    )
    # Not an import in each template, because a block rendered by itself skips its template's imports.
    app.context_processor(lambda: {"ui": _ui(jinja.get_template("ui.html").module)})
    layout.init_app(app)
    static_files.init_app(app)


def _ui(macros: TemplateModule) -> SimpleNamespace:
    """For one rendering."""
    return SimpleNamespace(**vars(macros) | {name: _drawn_once(getattr(macros, name)) for name in REPEATED})


def _drawn_once(macro: Callable[..., str]) -> Callable[..., str]:
    drawn: dict[object, str] = {}

    def draw(*values: Any, **options: Any) -> str:
        if options or len(values) > 1:
            return macro(*values, **options)
        key = (*values, *map(type, values))  # Markup equals the same text, which must be escaped.
        if key not in drawn:
            drawn[key] = macro(*values)
        return drawn[key]

    return draw
