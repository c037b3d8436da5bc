"""Authoring tools: prove an assignment sound, and measure the strength of its tests."""
