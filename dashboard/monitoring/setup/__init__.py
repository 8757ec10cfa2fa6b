"""The setup guide: what a new installation still lacks before it can be relied on."""
