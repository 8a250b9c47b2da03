"""The default method, which clusters each word's own uses. See docs/method.md.

Start at `induce` for the steps of a rebuild, `word` for one word's, and `classifier` for tagging.
"""
