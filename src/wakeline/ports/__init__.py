"""Berths, anchorages, port calls and traffic counts."""
