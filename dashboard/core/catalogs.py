"""The translations. Each is read from its .po file when first needed, so there is no compiled file to go stale."""

from functools import cache
from gettext import GNUTranslations, NullTranslations
from io import BytesIO
from pathlib import Path

FOLDER = Path(__file__).parents[1] / "translations"
NAMES = {"en": "English", "es": "Español", "pt": "Português"}
"""Each language by its code, as its own speakers call it."""
SOURCE = "en"
TRANSLATED = tuple(code for code in NAMES if code != SOURCE)


def path_of(code: str) -> Path:
    return FOLDER / f"{code}.po"


@cache
def load(code: str) -> NullTranslations:
    if code == SOURCE:
        return NullTranslations()
    from babel.messages import mofile, pofile  # No command needs them.

    compiled = BytesIO()
    with path_of(code).open("rb") as file:
        mofile.write_mo(compiled, pofile.read_po(file))
    compiled.seek(0)
    return GNUTranslations(compiled)
