"""Text to spec: one module for each kind of spec or outside format."""
