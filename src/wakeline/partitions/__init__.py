"""Splitting input by vessel, and running a function over the parts."""
