"""Puts the features together to say what needs action."""
