"""The long-running service: HTTP, feed polling and scheduled jobs around one index."""
