"""Learning from the input itself: its declared types, its mix, and which ships lie together."""
