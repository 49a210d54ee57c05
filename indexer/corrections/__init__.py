"""People's merges and splits: making them, keeping them in force and exporting them."""
