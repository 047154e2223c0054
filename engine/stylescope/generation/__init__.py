"""Builds an imitation corpus: shared themes, prompts, a chat model, and a folder that `run` reads."""
