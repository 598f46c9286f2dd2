"""Tools for the course: drawing, explaining, reading kernels, exercises and sample data."""

__all__ = []
