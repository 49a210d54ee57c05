"""Answers for analysts: search, coverage, evidence and corrections."""
