"""Senses that users teach, from examples or keywords.

`material` sorts what they give into `lessons`. Start at `training`, which makes a lesson into a
classifier; `overlay` puts that into a model.
"""
