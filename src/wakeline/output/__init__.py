"""Tables and GIS files."""
