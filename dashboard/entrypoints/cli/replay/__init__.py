"""`replay`: sends captured events to an app on this machine."""
