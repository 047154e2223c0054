"""Is this text the author's, or an imitation? docs/detection.md describes the method."""
