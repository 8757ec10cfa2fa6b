"""The worker's part in an endpoint's move: bringing forward the full passes that a step waits for."""

from dashboard.core.transactions import transaction
from dashboard.mirror.connections import queries as connections
from dashboard.mirror.sync import schedule
from dashboard.operations.endpoint_moves import queries
from dashboard.operations.endpoint_moves.models import MoveStep
from dashboard.operations.endpoint_moves.progress import MoveProgress


def hurry_awaited_passes() -> None:
    """A new endpoint that has a cutover is left to that."""
    for connection in connections.live():
        for move in queries.unfinished(connection):
            progress = MoveProgress(move)
            if progress.step is MoveStep.VERIFY and progress.new and not progress.setup:
                awaited, since = [progress.new], move.started_at
            elif progress.step is MoveStep.REPLAY:
                awaited, since = progress.unread, progress.out_of_use_at or move.started_at
            else:
                continue
            with transaction():
                for endpoint in awaited:
                    schedule.hurry(endpoint, since)
