"""What people do: recover dead letters, rotate secrets, and set up connections, endpoints and capture."""
