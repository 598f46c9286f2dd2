"""Tracing: from a Python function to a program, and control flow within one."""
