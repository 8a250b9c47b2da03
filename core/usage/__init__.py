"""What the stored text says of a word: its uses, their history, and changes."""
