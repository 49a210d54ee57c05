"""Scoring the index against labelled corpora."""
