"""The workshop sheet: one page that holds all a workshop needs. Internal."""
