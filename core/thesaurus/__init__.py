"""LMI, the distributional thesaurus, ego networks and Chinese Whispers."""
