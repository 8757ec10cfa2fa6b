"""Runs the simulator as a process of its own, until its standard input closes."""

import json
import sys
from contextlib import suppress

import click

from dashboard.simulator.demo.setup import set_up_demo
from dashboard.simulator.simulator import Simulator


@click.command()
@click.option("--demo", is_flag=True, help="Open on a week of history, with live traffic.")
@click.option("--paused", is_flag=True, hidden=True, help="The demo waits to be told when to go on.")
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="By default, any free port.")
def main(demo: bool, paused: bool, port: int) -> None:
    """Serve a local Ishtaran and ARi, and print their address and credentials as one line of JSON."""
    try:
        sim = Simulator(port=port, record=False)
    except OSError as error:
        raise click.ClickException(f"Cannot listen on port {port}: {error.strerror}.") from None
    # Ctrl-C in the dashboard's terminal reaches this process too.
    with suppress(KeyboardInterrupt):
        if demo:
            set_up_demo(sim, paused=paused)
        with sim:
            click.echo(json.dumps(_credentials(sim)))
            sys.stdin.buffer.read()


def _credentials(sim: Simulator) -> dict[str, object]:
    ishtaran = sim.ishtaran
    return {
        "url": sim.url,
        "hosts": [host.partition(":")[0] for host in sim.world.hosts],
        "ishtaran": {
            "organizationId": ishtaran.organization_id,
            "email": ishtaran.email,
            "password": ishtaran.password,
        },
        "ari": {"subscriptionKey": sim.ari.subscription_key},
    }


if __name__ == "__main__":
    main()
