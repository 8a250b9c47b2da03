"""What the stored text says of a word: its `concordance`, its `history`, and a `comparison`.

Start at `subject` and `finding`, by which all three get a word's uses and their senses.
"""
