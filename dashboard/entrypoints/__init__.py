"""The ways in: pages, API, commands, server and worker. Each parses, calls one function, and renders."""
