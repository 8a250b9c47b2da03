"""Senses that users teach."""
