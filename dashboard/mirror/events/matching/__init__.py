"""Infers which captured events an endpoint's deliveries carried.

`rule` decides, `updating` stores what it decided, and `queries` and `outcomes` read that.
"""

from dashboard.mirror.events.matching.rule import WINDOW

__all__ = ["WINDOW"]
