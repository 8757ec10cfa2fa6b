"""What every feature stands on: database, clock, encryption, leases."""
