"""The simulated Ishtaran."""
