"""The `hookwatch` command. A failure is one line on standard error, and a non-zero exit."""

import sys

import click
import sqlalchemy as sa

from dashboard.core import db_errors
from dashboard.core.errors import UserError
from dashboard.core.leases import LeaseLost
from dashboard.core.text import one_line
from dashboard.entrypoints.cli import (
    accounts,
    check,
    demo,
    doctor,
    erase,
    listing,
    maintenance,
    redeliver,
    replay_job,
    rotate,
    running,
)
from dashboard.entrypoints.cli.replay.command import replay
from dashboard.simulator.command import simulate


@click.group(
    commands=[
        demo.demo,
        running.serve,
        running.worker,
        running.sync,
        check.check,
        accounts.user,
        accounts.token,
        listing.deliveries,
        listing.dead_letters,
        redeliver.redeliver,
        replay_job.replay_job,
        replay,
        rotate.rotate,
        doctor.doctor,
        erase.erase,
        maintenance.backup,
        maintenance.restore,
        maintenance.restored,
        maintenance.key,
        maintenance.move_to_postgresql,
        simulate,
    ]
)
@click.version_option(package_name="hookwatch")
def hookwatch() -> None:
    """Watch payment webhooks, redeliver dead letters, and rotate secrets."""


def main() -> None:
    try:
        sys.exit(hookwatch(standalone_mode=False))
    except click.exceptions.NoArgsIsHelpError as help_text:
        sys.exit(help_text.format_message())
    except click.ClickException as error:
        problem = error.format_message()
    except click.Abort:
        problem = "Stopped."
    except UserError as refusal:
        problem = str(refusal)
    except LeaseLost:
        problem = "This command was held up for so long that another process took over its work."
    except (sa.exc.DBAPIError, sa.exc.TimeoutError) as error:
        problem = db_errors.explain(error)
    sys.exit(f"hookwatch: {one_line(problem)}")
