"""Positions by vessel: in memory, on disk, on a cluster, or in a cleaned file."""
