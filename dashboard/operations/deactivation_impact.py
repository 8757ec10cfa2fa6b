"""What deactivating an endpoint would cut short."""

from dashboard.mirror.deliveries.stats import endpoint_stats
from dashboard.mirror.endpoints import queries as endpoints
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.operations.endpoint_moves import queries as moves
from dashboard.operations.recovery import queries as jobs
from dashboard.operations.rotation import queries as cutovers


class DeactivationImpact:
    def __init__(self, endpoint: Endpoint) -> None:
        self.health = endpoint_stats([endpoint])[0]
        self.last_active = endpoints.is_last_active(endpoint)
        self.cutover = cutovers.open_cutover(endpoint)
        self.move = moves.open_move(endpoint)
        self.jobs = jobs.unfinished_at(endpoint)

    @property
    def warnings(self) -> dict[str, object]:
        """Only those that stand now, and no counts: a form is refused for a new warning, and nothing less."""
        possible = {
            "last_active": self.last_active,
            "dead_letters": self.health.unresolved > 0,
            "rotation": self.cutover and self.cutover.id,
            "move_unproven": self.move and self.move.unproven,
            **{f"job_{job.id}": True for job, _ in self.jobs},
        }
        return {name: value for name, value in possible.items() if value}
