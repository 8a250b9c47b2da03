"""The method that clusters uses as a pretrained masked language model sees them.

It stands on `grounded`, which draws the uses and serves every word until its turn comes. Start at
`induce`. See docs/method.md.
"""
