"""Ways to find event mentions, and what the end-to-end paper does with their output."""
