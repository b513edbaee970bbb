"""A module for each reason."""
