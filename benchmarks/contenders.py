"""Each way of fetching a history, run in a fresh process. It prints its seconds, less start-up, and its result."""

import json
import os
import sqlite3
import sys
import time
from collections.abc import Callable

Work = Callable[[], object]
COLUMNS = (
    *("webhookDeliveryId", "webhookEndpointId", "eventType", "sequenceNumber", "status", "attemptCount"),
    *("maxAttempts", "nextAttemptAt", "lastAttemptAt", "lastError", "redeliveredFromId", "createdAt"),
)
BASE, ORGANIZATION = os.environ.get("ISHTARAN_BASE_URL"), os.environ.get("ISHTARAN_ORGANIZATION_ID", "")
LOGIN = {"email": os.environ.get("ISHTARAN_EMAIL", ""), "password": os.environ.get("ISHTARAN_PASSWORD", "")}


def plain_script() -> Work:
    """`.json()`, then `executemany` into one SQLite table with four indexes."""
    import requests

    def work() -> None:
        http, database = requests.Session(), sqlite3.connect(sys.argv[2])
        token = http.post(f"{BASE}/v1/auth/login", json=LOGIN).json()["accessToken"]
        http.headers["Authorization"] = f"Bearer {token}"
        database.execute(f"CREATE TABLE deliveries ({COLUMNS[0]} TEXT PRIMARY KEY, {', '.join(COLUMNS[1:])})")
        for column in ("status", "eventType", "webhookEndpointId", "createdAt"):
            database.execute(f"CREATE INDEX by_{column} ON deliveries ({column})")
        for endpoint in http.get(f"{BASE}/v1/organizations/{ORGANIZATION}/webhook-endpoints").json():
            rows = http.get(f"{BASE}/v1/webhook-endpoints/{endpoint['webhookEndpointId']}/deliveries").json()
            database.executemany(f"INSERT INTO deliveries VALUES (:{', :'.join(COLUMNS)})", rows)
        database.commit()

    return work


def sdk() -> Work:
    from ishtaran import IshtaranClient

    client = IshtaranClient.create(base_url=BASE, request_timeout_seconds=300)
    client.auth.login(**LOGIN)
    api = client.webhook_endpoints
    return lambda: [len(api.list_deliveries(each.webhook_endpoint_id)) for each in api.list(ORGANIZATION)]


def hookwatch() -> Work:
    """The kind of pass is the argument. Returns its calls, its bytes and the deliveries that it wrote."""
    from dashboard import settings
    from dashboard.maintenance.starting import open_app
    from dashboard.mirror.connections import queries
    from dashboard.mirror.sync.actions import run_now
    from dashboard.mirror.sync.models import PassKind

    open_app(settings.load()).app_context().push()

    def work() -> dict[str, int]:
        passes = run_now(queries.live()[0], PassKind.ENDPOINTS, PassKind(sys.argv[2]))
        assert not [done.error for done in passes if done.error]
        return {
            name: sum(getattr(done, name) for done in passes[1:]) for name in ("requests", "bytes", "written")
        }

    return work


def daily_download() -> Work:
    """Runs each kind of pass, and returns the bytes a day that the intervals which follow would take."""
    from dashboard import settings
    from dashboard.maintenance.starting import open_app
    from dashboard.mirror.connections import queries
    from dashboard.mirror.sync.actions import run_now
    from dashboard.mirror.sync.models import PassKind

    open_app(settings.load()).app_context().push()

    def work() -> dict[str, float]:
        passes = run_now(queries.live()[0], *PassKind)
        assert not [done.error for done in passes if done.error]
        a_day = sum(done.bytes * 86_400 / done.task.interval for done in passes)
        return {"a_day": a_day, "list": passes[-1].bytes, "interval": passes[-1].task.interval}

    return work


if __name__ == "__main__":
    contenders = {"plain": plain_script, "sdk": sdk, "hookwatch": hookwatch, "download": daily_download}
    contender = contenders[sys.argv[1]]()
    started = time.perf_counter()
    result = contender()
    seconds = time.perf_counter() - started
    print(json.dumps({"seconds": seconds, "result": result}))
