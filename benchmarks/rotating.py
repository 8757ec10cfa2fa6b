"""How long a receiver is without the right secret, when `hookwatch rotate` hands it over under traffic."""

import statistics
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.stage import report
from dashboard.simulator import Simulator
from dashboard.simulator.ishtaran.deliveries import Status
from tests.support.processes import Installation
from tests.support.traffic import traffic

ROTATIONS = 5


def under_traffic(folder: Path) -> None:
    with Simulator() as sim:
        ish, receiver, secret_file = sim.ishtaran, sim.add_receiver(), folder / "secret"
        receiver.reload_from(secret_file)
        endpoint = ish.add_endpoint(receiver=receiver)
        installation = Installation(folder)
        installation.environment |= {
            "ISHTARAN_BASE_URL": sim.url,
            "ISHTARAN_ORGANIZATION_ID": ish.organization_id,
            "ISHTARAN_EMAIL": ish.email,
            "ISHTARAN_PASSWORD": ish.password,
            "PYTHONPATH": str(Path.cwd()),
        }
        gaps = []
        with traffic(ish), ThreadPoolExecutor(1) as pool:
            for _ in range(ROTATIONS):
                old = endpoint.secret
                run = pool.submit(installation.run, "rotate", endpoint.id, "--exec", "cat > secret", "--yes")
                rotated = _when(lambda old=old: endpoint.secret != old)
                stored = _when(lambda: secret_file.exists() and secret_file.read_text() == endpoint.secret)
                gaps.append((stored - rotated) * 1000)
                assert run.result().returncode == 0, run.result().stderr
        sim.advance(6 * 3600)
        deliveries = ish.deliveries(endpoint)
        retried = sum(each.attempt_count > 1 for each in deliveries)
        dead = sum(each.status == Status.DEAD_LETTER for each in deliveries)
    report(
        f"A rotation's gap, from the provider's change to the receiver's file ({ROTATIONS} rotations)",
        f"median {statistics.median(gaps):.0f} ms, longest {max(gaps):.0f} ms;"
        f" of {len(deliveries)} deliveries, {retried} retried and {dead} dead",
        "no dead letter",
        dead == 0,
    )


def _when(condition: Callable[..., bool]) -> float:
    """Looks every millisecond."""
    deadline = time.perf_counter() + 120
    while not condition():
        assert time.perf_counter() < deadline
        time.sleep(0.001)
    return time.perf_counter()
