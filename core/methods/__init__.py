"""The ways of inducing senses and tagging with them, a package each. `registry` lists them."""
