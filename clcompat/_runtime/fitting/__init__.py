"""Runs a launch that is beyond the device's limits, by a variant of its kernel."""
