"""What people are told: health, alerts, and whether our assumptions about a provider hold."""
