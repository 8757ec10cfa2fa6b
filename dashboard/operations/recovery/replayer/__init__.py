"""The sender of replays: Hookwatch posts its own copy of an event to the receiver."""
