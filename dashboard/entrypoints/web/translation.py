"""Gives pages their language, and templates `_`, `ngettext` and `{% trans %}`."""

from gettext import NullTranslations
from typing import cast

import flask_babel
from flask import Flask, g
from markupsafe import Markup

from dashboard.core import i18n


def init_app(app: Flask) -> None:
    flask_babel.Babel(app, default_locale=str(i18n.DEFAULT_LOCALE))
    app.jinja_env.policies["ext.i18n.trimmed"] = True
    app.jinja_env.globals.update(_=_gettext, gettext=_gettext, ngettext=_ngettext)


def _gettext(text: str, /, **values: object) -> Markup:
    """The text is ours, and may hold markup. The values are escaped."""
    return Markup(_catalog().gettext(text)) % values


def _ngettext(singular: str, plural: str, count: int, /, **values: object) -> Markup:
    text = _catalog().ngettext(singular, plural, count)
    return Markup(text) % {"num": i18n.number(count), **values}


def _catalog() -> NullTranslations:
    """Found once a request, since finding it costs more than a translation does."""
    if (catalog := g.get("catalog")) is None:
        catalog = g.catalog = flask_babel.get_translations()
    return cast(NullTranslations, catalog)
