"""Looking after an index: forget, backup, status, check and reindex."""
