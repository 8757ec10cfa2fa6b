"""Registering, deactivating and reactivating an endpoint."""
