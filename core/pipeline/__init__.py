"""What a user asks for: `learn`, `rebuild`, `teach`, `forget` and `backup`.

Each is the order of its steps, and leaves the work to the other packages. Start at `rebuild`.
"""
