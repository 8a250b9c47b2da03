"""Scores senses against gold labels. Start at `evaluation`; the formulas are in `measures`."""
