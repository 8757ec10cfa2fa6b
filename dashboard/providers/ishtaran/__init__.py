"""Ishtaran's webhook API."""

from dashboard.providers.ishtaran.client import Ishtaran

__all__ = ["Ishtaran"]
