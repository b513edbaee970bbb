"""Apparent fishing: when a boat had gear in the water, judged from how it moved."""
