"""Furniture is what a site puts around its news: its name, link lists, notices and pleas. The model never reads it."""
