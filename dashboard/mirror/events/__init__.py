"""The events that capture receives, and how they relate to the app's deliveries."""
