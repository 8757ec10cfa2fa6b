"""Gives pages their language, templates `_`, `ngettext` and `{% trans %}`, and scripts their translations."""

import json
from functools import cache, lru_cache
from gettext import NullTranslations

import flask_babel
from babel import Locale
from babel.messages.extract import extract_from_dir
from flask import Flask, request_started
from markupsafe import Markup

from dashboard.core import assets, i18n

PLURAL_SAMPLES = (1_000_000, *range(200, -1, -1))
"""Counts that between them need every plural form of every language. The last for a form is used."""


def init_app(app: Flask) -> None:
    flask_babel.Babel(app, default_locale=str(i18n.ENGLISH.locale))
    request_started.connect(_use_readers_language, app)
    app.teardown_request(_use_english)
    app.jinja_env.policies["ext.i18n.trimmed"] = True
    app.jinja_env.globals.update(_=_gettext, gettext=_gettext, ngettext=_ngettext, pgettext=_pgettext)
    app.jinja_env.globals.update(language=_language, script_translations=_script_translations)


def _use_readers_language(_app: Flask) -> None:
    """Flask-Babel is asked once, since asking it costs more than a translation does."""
    i18n.language.set(i18n.Language(flask_babel.get_locale(), flask_babel.get_translations()))


def _use_english(_error: BaseException | None) -> None:
    i18n.language.set(i18n.ENGLISH)


def _gettext(text: str, /, **values: object) -> Markup:
    """The text is ours, and may hold markup. The values are escaped."""
    translated = i18n.language.get().catalog.gettext(text)
    return Markup(translated) % values if values else _without_values(translated)


@lru_cache(maxsize=4096)
def _without_values(translated: str) -> Markup:
    return Markup(translated % {})


def _pgettext(context: str, text: str, /, **values: object) -> Markup:
    return Markup(i18n.language.get().catalog.pgettext(context, text)) % values


def _ngettext(singular: str, plural: str, count: int, /, **values: object) -> Markup:
    text = i18n.language.get().catalog.ngettext(singular, plural, count)
    return Markup(text) % {"num": i18n.number(count), **values}


def _language() -> str:
    return str(i18n.locale()).replace("_", "-")


def _script_translations() -> str:
    """The JSON that `static/js/i18n.js` reads. English needs none, since the scripts are written in it."""
    locale, catalog = i18n.language.get()
    return "{}" if locale == i18n.ENGLISH.locale else _translate_scripts(catalog, locale)


@cache
def _translate_scripts(catalog: NullTranslations, locale: Locale) -> str:
    """A plural has a text for each category, such as "one" or "few", which is how browsers name the forms."""
    samples = {locale.plural_form(count): count for count in PLURAL_SAMPLES}
    translations: dict[str, str | dict[str, str]] = {}
    for _file, _line, text, *_rest in extract_from_dir(assets.STATIC / "js", [("*.js", "javascript")]):
        if isinstance(text, str):
            translations[text] = catalog.gettext(text)
        else:
            one, many = text[:2]
            translations[one] = {form: catalog.ngettext(one, many, count) for form, count in samples.items()}
    return json.dumps(translations, ensure_ascii=False)
