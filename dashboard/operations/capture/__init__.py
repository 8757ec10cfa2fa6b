"""Turning capture on and off."""
