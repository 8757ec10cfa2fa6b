"""Compares a live connection with what Hookwatch assumes about its provider, by reading only."""
