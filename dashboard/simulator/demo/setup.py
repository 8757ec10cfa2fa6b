"""Sets a simulator up as the demo."""

from datetime import timedelta

from dashboard.simulator.demo.history import PastWeek
from dashboard.simulator.demo.traffic import Traffic
from dashboard.simulator.simulator import Simulator

ARI_WEBHOOKS = (
    ("treasury", ("transfer.completed", "transfer.failed"), 104),
    ("pricing", ("fx.rate_changed", "trading.order_rejected"), 38),
)


def set_up_demo(sim: Simulator) -> None:
    PastWeek(sim.ishtaran).seed()
    for name, events, age_days in ARI_WEBHOOKS:
        webhook = sim.ari.add_webhook(f"https://{name}.example.com/hooks/ari", events, sim.add_receiver(name))
        webhook.created_at -= timedelta(days=age_days)
    Traffic(sim).start()
