"""Reads Ishtaran's `lastError`. Its wording is not documented, and may be Portuguese."""

import re
from http import HTTPStatus

from dashboard.providers.delivery_errors import DeliveryFailure, NetworkFailure

_PHRASES = {status.value: status.phrase.lower() for status in HTTPStatus}
_BY_PHRASE = {phrase.replace(" ", ""): code for code, phrase in _PHRASES.items() if code >= 300}
_LEADS = (
    r"http(?:/[\d.]+)?|status ?(?:code)?|c[oó]digo|success|[eê]xito|sucesso|respond\w+|retur?n\w+|retorn\w+"
)
_STATUS = re.compile(
    rf"(?:^|\b(?:{_LEADS})(?: with| com)?[\s:=(]*)([345]\d\d)(?![.,]?\d| ?(?:ms|s|se[cg]\w*)\b)"
)
_CODE_AND_PHRASE = re.compile(r"(?<![:\d])([345]\d\d) \(?([a-z ]+)")
_NAMED_STATUS = re.compile(r"^(?:(?:http|status(?: ?code)?)[\s:=]*)?([a-z ]+?)\.?$")
_NETWORK = {
    NetworkFailure.DNS: (
        r"\bdns\b|no such host|name or service not known|name resolution|resolve (?:the )?(?:remote )?(?:host|name)"
        r"|nodename nor|enotfound|host n[aã]o [eé] conhecido|host desconhecido|resolver o (?:nome|host)"
    ),
    NetworkFailure.TIMEOUT: (
        r"timed? ?out|tempo limite|tempo esgotado|task was cancel|tarefa foi cancelada|deadline exceeded"
    ),
    NetworkFailure.TLS: r"\b(?:ssl|tls)\b|certifica[dt]|handshake",
    NetworkFailure.REFUSED: (
        r"connection (?:was )?refused|actively refused|econnrefused|conex[aã]o (?:foi )?recusada|recusou"
    ),
    NetworkFailure.DROPPED: (
        r"prematur|connection (?:was )?(?:reset|closed|aborted)|forcibly closed|econnreset|broken pipe"
        r"|socket hang up|empty reply|unexpected eof|transport connection|while sending the request"
        r"|conex[aã]o (?:foi )?(?:redefinida|fechada|encerrada|anulada)|cancelamento de uma conex|ao enviar a solicita"
    ),
}
_ADDRESS = re.compile(r"\S+://\S+|\([\w.-]+:\d+\)")


def read_error(error: str) -> DeliveryFailure | None:
    """An HTTP status comes first, since the rest may quote the receiver's reply."""
    text = error.casefold().strip()
    if status := _http_status(text):
        return status
    prose = _ADDRESS.sub("", text)
    return next((failure for failure, pattern in _NETWORK.items() if re.search(pattern, prose)), None)


def _http_status(text: str) -> int | None:
    if match := _STATUS.search(text):
        return int(match[1])
    for code, words in _CODE_AND_PHRASE.findall(text):
        if words.startswith(_PHRASES.get(int(code), "?")):
            return int(code)
    named = _NAMED_STATUS.match(text)
    return _BY_PHRASE.get(named[1].replace(" ", "")) if named else None
