"""From text to parses and their features.

`parser` turns texts into packed parses, and `passages` is how every later stage reads those.
`words` says what a word and a sense id are.
"""
