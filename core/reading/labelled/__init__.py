"""Uses with known senses, for teaching and scoring. `files` tells their formats apart."""
