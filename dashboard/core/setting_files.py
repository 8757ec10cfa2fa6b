"""Reads a setting from the file that its `…_FILE` variable names, as Docker and Kubernetes mount secrets."""

from pathlib import Path

from dashboard.core.errors import BadInput

SUFFIX = "_FILE"
MAX_CHARACTERS = 65_536


def read(variable: str, path: str, *, one_line: bool) -> str:
    """No refusal quotes the path, since the secret itself may have been put there by mistake."""
    try:
        with Path(path).expanduser().open(encoding="utf-8-sig") as file:
            text = file.read(MAX_CHARACTERS + 1)
    except OSError as error:
        raise BadInput(f"{variable} names a file that cannot be read: {error.strerror}.") from None
    except (ValueError, RuntimeError):
        raise BadInput(f"{variable} must name a text file that is saved as UTF-8.") from None
    if len(text) > MAX_CHARACTERS:
        raise BadInput(f"{variable} names a file of more than {MAX_CHARACTERS:,} characters.")
    lines = [line for line in text.split("\n") if line.strip()]
    if not lines:
        raise BadInput(f"{variable} names an empty file.")
    if (one_line and len(lines) > 1) or not all(line.replace("\t", "").isprintable() for line in lines):
        raise BadInput(f"{variable} must name a UTF-8 file that holds the value alone, on one line.")
    return "\n".join(lines)
