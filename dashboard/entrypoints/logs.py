"""Sets up logging on standard error: lines for a terminal, or one JSON object a line."""

import json
import logging
from datetime import UTC, datetime

from dashboard.core import db_errors
from dashboard.core.clock import rfc3339
from dashboard.core.i18n import ENGLISH, speaking
from dashboard.core.text import one_line
from dashboard.settings import Settings

FIELDS = ("connection", "alert", "rule")
"""What a record may carry in `extra`."""
LEVELS = {
    "dashboard": logging.INFO,
    "apscheduler": logging.ERROR,
    "urllib3": logging.ERROR,  # Its warnings quote whole URLs, and a channel's is a secret.
}


class TextFormatter(logging.Formatter):
    @speaking(ENGLISH)
    def format(self, record: logging.LogRecord) -> str:
        return super().format(record)

    def formatMessage(self, record: logging.LogRecord) -> str:
        """A message may quote a provider, which must not forge a line or steer the terminal."""
        return f"{_time(record):%Y-%m-%d %H:%M:%S}Z {record.levelname:<7} {record.name}: {one_line(record.message)}"


class JsonFormatter(logging.Formatter):
    @speaking(ENGLISH)
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": rfc3339(_time(record)),
            "level": record.levelname.lower(),
            "logger": record.name,
            "process": record.process,
            "message": record.getMessage(),
            **{name: getattr(record, name) for name in FIELDS if hasattr(record, name)},
        }
        if record.exc_info:
            line["exception"] = self.formatException(record.exc_info)
        return json.dumps(line, default=str)


def configure(settings: Settings) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter() if settings.log_format == "json" else TextFormatter())
    handler.addFilter(_shorten_database_failure)
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    logging.captureWarnings(True)
    for name, level in LEVELS.items():
        logging.getLogger(name).setLevel(level)
    logging.getLogger("gunicorn.error").addFilter(_in_our_format)


def silence_warnings() -> None:
    logging.getLogger("dashboard").setLevel(logging.ERROR)


def _in_our_format(record: logging.LogRecord) -> bool:
    """Gunicorn installs a handler of its own when it starts, so its records are taken before they reach it."""
    if str(record.msg).startswith("Error handling request"):  # Its URL may hold an id from a payload.
        record.msg, record.args = "Error handling a request", ()
    logging.getLogger().handle(record)
    return False


def _shorten_database_failure(record: logging.LogRecord) -> bool:
    """SQLAlchemy logs a traceback when it cannot close a cursor or a connection. An outage is worth one line."""
    error = record.exc_info[1] if record.exc_info else None
    if record.name.startswith("sqlalchemy.pool") and (failure := db_errors.as_failure(error)):
        record.msg, record.args, record.exc_info = db_errors.explain(failure), (), None
    return True


def _time(record: logging.LogRecord) -> datetime:
    return datetime.fromtimestamp(record.created, UTC)
