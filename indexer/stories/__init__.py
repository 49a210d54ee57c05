"""Articles grouped into the affairs that they follow."""
