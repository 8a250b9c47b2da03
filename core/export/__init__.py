"""Counts, thesaurus and senses in the formats of other tools."""
