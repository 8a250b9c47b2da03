"""Scoring senses against gold labels."""
