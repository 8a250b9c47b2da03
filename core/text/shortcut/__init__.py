"""The same parses as a small spaCy pipeline gives, from its own weights, several times sooner.

Start at `pipeline`, which checks the shortcut against spaCy before it is used.
"""
