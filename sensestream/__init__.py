"""Word senses from a stream of text."""
