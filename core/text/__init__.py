"""From text to parsed passages and their features."""
