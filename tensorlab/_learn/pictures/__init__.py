"""The course's pictures. We write the SVG ourselves, so that nbval can compare them in full."""
