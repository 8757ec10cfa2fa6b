"""Streams rows as a CSV file that is safe to open in a spreadsheet."""

import csv
import io
from collections.abc import Callable, Iterable, Iterator, Sequence

from flask import Response, request, stream_with_context
from pydantic_core import to_jsonable_python

from dashboard.core import i18n
from dashboard.core.database import batches
from dashboard.entrypoints.api.shapes import Fields, Shape
from dashboard.entrypoints.web import access, payload_audit, scope
from dashboard.mirror.sync import freshness

FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")  # noqa: RUF001
FROM_PAYLOADS = {"body", "resource_id"}
BYTE_ORDER_MARK = "\ufeff"

Rows = Callable[[], Iterable[Shape | Fields]]


def download(name: str, shape: type[Shape], rows: Rows, warnings: Sequence[str] = ()) -> Response:
    """Stream a file. `rows` is called now, so that a bad filter is an error page, and again in the stream's session."""
    rows()
    if FROM_PAYLOADS & shape.model_fields.keys() and access.reads_payloads():
        payload_audit.record_export()
    headers = {"Content-Disposition": f'attachment; filename="{name}.csv"'}
    in_doubt = warnings or freshness.warnings(scope.connection())
    headers["Hookwatch-Sync"] = "incomplete" if in_doubt else "current"
    chunks = _chunks(shape, rows, i18n.search_language.get())
    return Response(stream_with_context(chunks), mimetype="text/csv", headers=headers)


def as_text(value: object) -> object:
    """A leading apostrophe makes a spreadsheet show the cell, and not run it."""
    risky = isinstance(value, str) and (
        value.lstrip().startswith(FORMULA_STARTS) or value.startswith(("\t", "\r"))
    )
    return f"'{value}" if risky else value


def _chunks(shape: type[Shape], rows: Rows, searched_in: i18n.Language) -> Iterator[str]:
    """The file in pieces. Excel needs a byte order mark, which a script would read as part of a column's name."""
    scope.forget()
    i18n.language.set(i18n.ENGLISH)
    i18n.search_language.set(searched_in)
    by_token = request.authorization and request.authorization.token
    columns = [field.alias or key for key, field in shape.model_fields.items()]
    yield ("" if by_token else BYTE_ORDER_MARK) + ",".join(columns) + "\r\n"
    for batch in batches(rows()):
        fields = [row if isinstance(row, dict) else row.model_dump(mode="json") for row in batch]
        cells = [_cells([row[name] for row in fields]) for name in shape.model_fields]
        chunk = io.StringIO()
        # Text is always quoted, for the spreadsheets that split at semicolons too.
        csv.writer(chunk, quoting=csv.QUOTE_NONNUMERIC).writerows(zip(*cells, strict=True))
        yield chunk.getvalue()


def _cells(column: list[object]) -> Iterator[object]:
    """Most columns repeat a few values, so each is worked out once."""
    distinct = list(set(column))
    written = dict(zip(distinct, map(as_text, to_jsonable_python(distinct)), strict=True))
    return map(written.__getitem__, column)
