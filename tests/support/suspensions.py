"""Plays ARi's suspensions on the simulator."""

from dashboard.core.database import db
from dashboard.monitoring.alerts import evaluation
from dashboard.monitoring.alerts.models import Alert


class Story:
    """Each step ends with a sync."""

    def __init__(self, sim, mirror):
        self.sim, self.mirror = sim, mirror

    def add_webhook(self, host="treasury"):
        hook = self.sim.ari.add_webhook(f"https://{host}.example.com/ari", ["transfer.completed"])
        self.sync()
        return hook

    def emit(self, count=1):
        self.sim.advance(5)
        ids = [self.sim.ari.emit()[0].event.id for _ in range(count)]
        self.sync()
        return ids

    def suspend(self, *hooks):
        for hook in hooks:
            self.sim.ari.suspend(hook)
        self.sync()

    def reactivate(self, hook):
        self.sim.ari.reactivate(hook)
        self.sync()

    def lose(self, hook, count):
        self.suspend(hook)
        ids = self.emit(count)
        self.reactivate(hook)
        return ids

    def sync(self):
        self.sim.advance(5)
        self.mirror.sync()

    def alerts(self):
        db.session.commit()
        evaluation.evaluate()
        found = self.mirror.all(Alert, resolved_at=None)
        return {each.rule: str(each.title) for each in found if each.rule in ("suspended", "owed")}
