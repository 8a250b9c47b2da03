"""Parsing and counting files on all cores, with no broker."""
