"""All that is decided before a fit: the lights, the frame, and how much light the picture takes."""
