"""A local Ishtaran and ARi, served over loopback HTTP."""

from dashboard.simulator.ari.service import Webhook
from dashboard.simulator.clock import SimClock
from dashboard.simulator.faults import Fault
from dashboard.simulator.ishtaran.deliveries import Delivery, Endpoint
from dashboard.simulator.receivers import Receiver
from dashboard.simulator.simulator import Call, Simulator

__all__ = ["Call", "Delivery", "Endpoint", "Fault", "Receiver", "SimClock", "Simulator", "Webhook"]
