"""The forms that register an endpoint, for the app or for capture."""

from collections.abc import Sequence
from typing import Any

from wtforms import BooleanField, HiddenField, SelectMultipleField, StringField
from wtforms.validators import InputRequired
from wtforms.widgets import CheckboxInput

from dashboard.core.i18n import lazy_gettext
from dashboard.entrypoints.web import forms


class EventTypesForm(forms.Form):
    event = SelectMultipleField(
        lazy_gettext("Event types"), validate_choice=False, option_widget=CheckboxInput()
    )
    other_events = StringField(lazy_gettext("Other event types"), default="")

    def __init__(self, *args: Any, offered: Sequence[str] = (), **values: Any) -> None:
        super().__init__(*args, **values)
        self.event.choices = [(name, name) for name in dict.fromkeys([*offered, *values.get("event", ())])]

    @property
    def event_types(self) -> list[str]:
        """Those that are ticked, and the text that was typed beside them."""
        return [*(self.event.data or ()), self.other_events.data or ""]


class RegistrationForm(EventTypesForm):
    """It is sent twice: to be checked, and then with a nonce, to be confirmed."""

    url = StringField(
        lazy_gettext("URL"),
        [InputRequired()],
        default="",
        description=lazy_gettext(
            "It must be public, and start with https://. You confirm it on the next page."
        ),
    )
    nonce = HiddenField()
    change = BooleanField()
