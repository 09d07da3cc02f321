"""Profiles, rules, workaround sets and project configuration. Imports no pyopencl."""
