"""What the commands print and draw: terminal text, SVG figures and HTML pages."""
