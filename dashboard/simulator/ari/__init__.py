"""The simulated ARi."""
