"""Gives pages their language, and templates `_`, `ngettext` and `{% trans %}`."""

import flask_babel
from flask import Flask
from markupsafe import Markup

from dashboard.core import i18n


def init_app(app: Flask) -> None:
    flask_babel.Babel(app, default_locale=str(i18n.DEFAULT_LOCALE))
    app.jinja_env.policies["ext.i18n.trimmed"] = True
    app.jinja_env.globals.update(_=_gettext, gettext=_gettext, ngettext=_ngettext)


def _gettext(text: str, /, **values: object) -> Markup:
    """The text is ours, and may hold markup. The values are escaped."""
    return Markup(flask_babel.get_translations().gettext(text)) % values


def _ngettext(singular: str, plural: str, count: int, /, **values: object) -> Markup:
    text = flask_babel.get_translations().ngettext(singular, plural, count)
    return Markup(text) % {"num": i18n.number(count), **values}
