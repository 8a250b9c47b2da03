"""From contexts to annotations.

Start at `tagger`. It asks the `finder` which tokens to tag, and the model's method for the senses.
"""
