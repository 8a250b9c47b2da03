"""A pretrained masked language model, which gives each use of a word a vector.

Start at `encoder`. `checkpoints` finds and fetches one, `conversion` makes it run without PyTorch,
and `windows` cuts parsed text into what it reads.
"""
