"""Receives the providers' events beside the user's app, and relates them to its deliveries."""
