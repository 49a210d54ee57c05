"""The search language, its filters and its ranking, shared by queries and alerts."""
