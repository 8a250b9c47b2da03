"""Files, folders and URLs in any format, to documents and contexts.

Start at `documents`. `formats` picks a reader for a file, and `fields` takes a record apart.
"""
