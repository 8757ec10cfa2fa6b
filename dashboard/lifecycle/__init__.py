"""Registering an endpoint, rotating its secret, and switching it off or on."""
