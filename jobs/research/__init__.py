"""The systems of the two papers behind corefeed, to train, run and compare with it."""
