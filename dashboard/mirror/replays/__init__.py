"""Which events Hookwatch has replayed to which endpoint, and what that means for the deliveries that missed them."""
