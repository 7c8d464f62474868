"""Shapes that change during a fit, and so are kept out of the Mitsuba scene."""
