"""The passes that keep the mirror current."""
