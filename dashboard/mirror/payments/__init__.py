"""What events say about payments: business ids, amounts and assets."""
