"""Rows with stamps to samples on one even grid. Nothing here knows of files."""
