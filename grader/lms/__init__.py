"""Whose work is whose: downloads, rosters, sheets, times and uploads."""
