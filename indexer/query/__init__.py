"""Answers to readers: events, stories, coverage, explanations and matches."""
