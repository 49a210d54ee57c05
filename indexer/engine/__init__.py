"""Runs the model's stages on workers: threads of this process, or Ray actors."""
