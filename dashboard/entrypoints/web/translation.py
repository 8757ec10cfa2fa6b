"""Gives pages their language, templates `_`, `ngettext` and `{% trans %}`, and scripts their translations."""

import json
from functools import cache, lru_cache
from gettext import NullTranslations

from babel.messages.extract import extract_from_dir
from flask import Flask, Response, request, request_started
from markupsafe import Markup

from dashboard.core import assets, i18n, languages
from dashboard.entrypoints.web import access, errors

CHOSEN = "hookwatch.language_chosen"
WORDLESS = frozenset({"static", "probes.healthz", "probes.readyz"})


def init_app(app: Flask) -> None:
    request_started.connect(_choose_language, app)
    app.after_request(_name_language)
    app.teardown_request(_forget_language)
    jinja = app.jinja_env
    jinja.add_extension("jinja2.ext.i18n")
    jinja.newstyle_gettext = True  # type: ignore[attr-defined]
    jinja.policies["ext.i18n.trimmed"] = True
    jinja.globals.update(_=_gettext, gettext=_gettext, ngettext=_ngettext, pgettext=_pgettext)
    jinja.globals.update(language=lambda: i18n.language.get().tag, number_locale=_number_locale)
    jinja.globals.update(script_translations=_script_translations)
    jinja.filters.update(day_and_time=i18n.day_and_time, language_name=languages.name_of)


def use_readers_language(chosen: str | None) -> None:
    """The one that their account has chosen, or else their browser's."""
    accepted = (tag for tag, weight in request.accept_languages if weight > 0)
    _use(languages.load(chosen or languages.best(accepted) or i18n.ENGLISH.tag))


def _choose_language(_app: Flask) -> None:
    request.environ[CHOSEN] = True
    if not _for_a_reader():
        _use(i18n.ENGLISH)
        return
    use_readers_language(None)  # Finding the account needs the database, whose failure must be worded too.
    if (visitor := access.signed_in()) and visitor.user.language:
        use_readers_language(visitor.user.language)


def _forget_language(_error: BaseException | None) -> None:
    """A request that is made up to build a notice's links chose none, and must leave the notice's alone."""
    if CHOSEN in request.environ:
        _use(i18n.ENGLISH)


def _for_a_reader() -> bool:
    return request.endpoint not in WORDLESS and not errors.for_a_program()


def _use(language: i18n.Language) -> None:
    i18n.language.set(language)
    i18n.search_language.set(language)


def _name_language(response: Response) -> Response:
    if _for_a_reader():
        response.vary.add("Accept-Language")
        if response.mimetype != "text/csv":
            response.content_language.add(i18n.language.get().tag)
    return response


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


def _number_locale() -> str:
    return str(i18n.locale()).replace("_", "-")


def _script_translations() -> str:
    """The JSON that `static/js/i18n.js` reads. English needs none, since the scripts are written in it."""
    catalog = i18n.language.get().catalog
    return "{}" if catalog is i18n.ENGLISH.catalog else _translate_scripts(catalog)


@cache
def _translate_scripts(catalog: NullTranslations) -> str:
    translations: dict[str, str | list[str]] = {}
    for _file, _line, text, *_rest in extract_from_dir(assets.STATIC / "js", [("*.js", "javascript")]):
        if isinstance(text, str):
            translations[text] = catalog.gettext(text)
        else:
            one, many = text[:2]
            translations[one] = [catalog.ngettext(one, many, count) for count in (1, 2)]
    return json.dumps(translations, ensure_ascii=False)
