"""The mirror of the provider's endpoints."""
