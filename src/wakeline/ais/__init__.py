"""AIS files in and out."""
