"""The words of each finding, in a file for each file of `checks/`. Alerts store them as codes."""

from dashboard.core.messages import Message, message


@message("finding.sentences")
def sentences(parts: list[Message]) -> str:
    return " ".join(map(str, parts))
