"""Ways to score a pair of mentions."""
