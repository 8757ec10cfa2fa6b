"""Rotating a secret, with a checklist that takes it to every receiver."""
