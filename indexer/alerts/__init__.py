"""Saved searches, the alerts that they raise, and their delivery."""
