"""What every template can use."""

from functools import lru_cache
from typing import Any

from flask import Flask, request, url_for

from dashboard.core import clock, i18n
from dashboard.entrypoints.web import access, badges, formats, htmx, layout, links, static_files
from dashboard.mirror.deliveries.filters import NO_TYPE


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
        word=badges.word,
    )
    jinja.tests["ahead"] = lambda moment: bool(moment) and clock.is_ahead(moment)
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
        url_for=lambda view, **values: _cached_url(request.script_root, view, **values),
    )
    # Not an import in each template, because a block rendered by itself skips its template's imports.
    app.context_processor(lambda: {"ui": jinja.get_template("ui.html").module})
    layout.init_app(app)
    static_files.init_app(app)


@lru_cache(maxsize=1024)
def _cached_url(_script_root: str, view: str, /, **values: Any) -> str:
    """Every page names the same few dozen scripts, styles and pages."""
    return url_for(view, **values)
