"""Variants of a kernel, for launches that are beyond a device's limits."""
