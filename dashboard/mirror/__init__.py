"""What the provider did: Hookwatch's own copy of its endpoints, deliveries and events, and the sync that keeps it."""
