"""The mirror of the provider's deliveries: attempts, chains and counts."""
