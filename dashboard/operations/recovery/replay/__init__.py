"""Chooses what to replay, and starts the job. `replayer` does the sending."""
