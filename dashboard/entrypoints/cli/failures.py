"""Says in one line why a command failed."""

import click
import sqlalchemy as sa

from dashboard.core import db_errors
from dashboard.core.errors import UserError
from dashboard.core.leases import LeaseLost
from dashboard.core.text import one_line


def explain(error: Exception) -> str | None:
    """None for a bug, which keeps its traceback."""
    match error:
        case click.ClickException():
            problem = error.format_message()
        case click.Abort():
            problem = "Stopped."
        case UserError():
            problem = str(error)
        case LeaseLost():
            problem = "This command was held up for so long that another process took over its work."
        case sa.exc.DBAPIError() | sa.exc.TimeoutError():
            problem = db_errors.explain(error)
        case _:
            return None
    return one_line(problem)
