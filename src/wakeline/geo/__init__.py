"""Distances, bearings, areas and local projections."""
