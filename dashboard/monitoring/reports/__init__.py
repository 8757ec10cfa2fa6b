"""A month of each endpoint's deliveries and incidents, against a target and the month before."""
