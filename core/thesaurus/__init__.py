"""Which words are alike: `lmi`, then `similarity`, then `ego` networks cut by Chinese `whispers`.

Start at `from_store`, which takes the first two steps on a store's counts.
"""
