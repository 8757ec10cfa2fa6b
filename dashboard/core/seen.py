"""What a page showed its reader, so that the page's form acts on nothing else."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self, TypeVar

from dashboard.core.errors import BadInput, Stale
from dashboard.core.i18n import _

T = TypeVar("T")


def encode(values: Mapping[str, object]) -> str:
    """Values for a form's hidden field. They are not secret and not signed: they can only get a form refused."""
    return json.dumps(values, default=str, separators=(",", ":"))


@dataclass(frozen=True)
class Seen:
    values: Mapping[str, object] | None
    """None where there was no page, as on the command line."""

    @classmethod
    def decode(cls, text: str) -> Self:
        try:
            return cls(dict(json.loads(text or "{}")))
        except (ValueError, TypeError, RecursionError):
            raise BadInput(_("The form was damaged. Reload the page, and try again.")) from None

    def matches(self, **current: object) -> bool:
        """Whether the page showed all of these values."""
        if self.values is None:
            return True
        as_sent: dict[str, object] = json.loads(encode(current))
        return as_sent.items() <= self.values.items()

    def require(self, subject: str, /, **current: object) -> None:
        """Refuse unless the page showed these values. The caller holds the lock that keeps them as they are.

        `subject` names what they are about, in the reader's language, such as "This alert".
        """
        if not self.matches(**current):
            raise _stale(subject)

    def changes(self, subject: str, /, typed: Mapping[str, T], current: Mapping[str, object]) -> dict[str, T]:
        """The fields to write: those that the person changed, unless someone else has changed them too."""
        changed = {
            name: value
            for name, value in typed.items()
            if value != current[name] and (self.values is None or not self.matches(**{name: value}))
        }
        self.require(subject, **{name: current[name] for name in changed})
        return changed


UNSEEN = Seen(None)


def _stale(subject: str) -> Stale:
    return Stale(
        _(
            "%(subject)s has changed since the page was loaded, so nothing was done. Check the page, and try again.",
            subject=subject,
        )
    )
