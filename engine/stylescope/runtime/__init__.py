"""What any part may need: errors, the log, settings, the cache, scratch files, servers and clusters."""
