"""What every form shares: what its reader saw, and what the page after its redirect is handed.

Every template gets three values from the POST that led to it:

- `refusal`: why the form was refused, or None
- `typed`: the refused form's fields, to fill in again
- `shown`: what the action wants shown once, such as a new token

A form with several fields is a `Form`. A view draws it with `for_page`, and takes it back with `read`.
"""

from typing import Any, TypeVar

import wtforms
from flask import Flask, g, request, session
from werkzeug.datastructures import MultiDict

from dashboard.core import handovers, i18n
from dashboard.core.errors import BadInput, Stale, UserError
from dashboard.core.i18n import _
from dashboard.core.seen import Seen, encode
from dashboard.core.text import clip
from dashboard.entrypoints.web import access, htmx

NEVER_KEPT = frozenset({"csrf_token", "password", "again", "current", "secret", "code"})


class Form(wtforms.Form):
    """The base of every form. A secret is a `PasswordField`. The CSRF token is checked for the whole app."""

    seen: str | None = None
    """What the reader saw when they first filled it in, if this is a refused form: pass it to `ui.seen`."""

    class Meta:
        @property
        def locales(self) -> list[str]:
            """For WTForms' own messages, which it has translations of."""
            return [i18n.locale().language, i18n.ENGLISH.tag]


F = TypeVar("F", bound=Form)


def init_app(app: Flask) -> None:
    app.jinja_env.filters["seen"] = encode
    app.context_processor(_for_templates)


def for_page(kind: type[F], /, *, refill: bool = True, **values: Any) -> F:
    """A form that shows `values`, or what was typed into it if it has just been refused.

    A page that draws one kind several times says which was sent, with `refill`.
    """
    if not refill or _handed().get("form") != _name_of(kind):
        return kind(**values)
    form = kind(typed(), **values)
    form.seen = typed().get("seen")
    return form


def read(kind: type[F], /, **values: Any) -> F:
    """The posted form, validated. Call it before anything else can refuse, or it is not filled in again."""
    g.posted_form = form = kind(request.form, **values)
    if form.validate():
        return form
    for field in form:
        if field.errors:
            raise BadInput(_("%(label)s: %(error)s", label=field.label.text, error=field.errors[0]))
    raise BadInput(str(form.form_errors[0]))


def seen() -> Seen:
    """What `ui.seen` put in the form."""
    return Seen.decode(request.form.get("seen", ""))


def typed() -> MultiDict[str, str]:
    """The fields of the form whose refusal led to this page."""
    return MultiDict(_handed().get("typed"))


def hand_over(**content: object) -> None:
    session["handover"] = handovers.leave(content)


def hand_back(refusal: UserError) -> None:
    """A stale form is drawn afresh, so that its old values cannot pass for the reader's own changes."""
    form: Form | None = g.get("posted_form")
    if isinstance(refusal, Stale):
        hand_over(refusal=str(refusal))
    else:
        hand_over(refusal=str(refusal), typed=_fields_to_keep(form), form=form and _name_of(type(form)))


def _name_of(kind: type[Form]) -> str:
    return f"{kind.__module__}.{kind.__name__}"


def _fields_to_keep(form: Form | None) -> list[tuple[str, str]]:
    if not access.signed_in():  # Anyone can send those forms, so they must not be able to fill the database.
        return [("email", clip(request.form.get("email", ""), 320))]
    secret = NEVER_KEPT | {field.name for field in form or () if isinstance(field, wtforms.PasswordField)}
    return [(name, value) for name, value in request.form.items(multi=True) if name not in secret]


def _handed() -> dict[str, Any]:
    """The first whole page to be drawn takes it, however many redirects lead there."""
    if "handover" in session and request.method == "GET" and not htmx.is_htmx():
        g.handed = handovers.collect(session.pop("handover"))
    return dict(g.get("handed", {}))


def _for_templates() -> dict[str, Any]:
    return {"refusal": _handed().get("refusal"), "typed": typed(), "shown": _handed().get("shown", {})}
