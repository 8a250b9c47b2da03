"""Published models, and tagging with them."""
