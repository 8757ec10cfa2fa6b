"""Sets a simulator up as the demo."""

import json

from dashboard.simulator.demo.ari_history import AriPastWeek
from dashboard.simulator.demo.history import PastWeek
from dashboard.simulator.demo.traffic import Traffic
from dashboard.simulator.simulator import Simulator
from dashboard.simulator.web import Reply, Request, json_reply


def set_up_demo(sim: Simulator, *, paused: bool = False) -> None:
    """While it is paused, a watcher can live through the past week by the routes under /_control/demo."""
    demo = DemoControls(sim)
    if paused:
        sim.control_api.add(
            {
                "GET /_control/demo": demo.describe,
                "POST /_control/demo/backfill/{id}": demo.backfill,
                "POST /_control/demo/suspend": demo.suspend,
                "POST /_control/demo/go-live": demo.go_live,
            }
        )
    else:
        demo.suspend()
        demo.go_live()


class DemoControls:
    def __init__(self, sim: Simulator) -> None:
        self._sim = sim
        self._ishtaran = PastWeek(sim.ishtaran)
        self._ishtaran.seed()
        self._ari = AriPastWeek(sim.ari, self._ishtaran.began)

    def describe(self, request: Request) -> Reply:
        return json_reply({"began": self._ishtaran.began, "suspendedAt": self._ari.suspended_at})

    def backfill(self, request: Request, endpoint_id: str) -> Reply:
        with self._sim.world.lock:
            if endpoint_id.startswith("wh_"):
                past = list(self._ari.backfill(self._sim.ari.webhook(endpoint_id)))
            else:
                past = list(self._ishtaran.backfill(self._sim.ishtaran.endpoint(endpoint_id)))
        rows = [
            {"at": at.isoformat(), "headers": sent.headers, "body": sent.body.decode()} for at, sent in past
        ]
        return Reply(body=json.dumps(rows).encode())

    def suspend(self, request: Request | None = None) -> Reply:
        self._ari.suspend()
        return Reply(204)

    def go_live(self, request: Request | None = None) -> Reply:
        Traffic(self._sim).start()
        return Reply(204)
