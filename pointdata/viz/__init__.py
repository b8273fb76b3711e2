"""Pictures and statistics. Nothing here needs a display."""
