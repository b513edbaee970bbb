"""Cleaning positions and cutting them into windows, trips and voyages."""
