"""Counts, senses, the thesaurus and ego networks in the formats of other tools, a module each."""
