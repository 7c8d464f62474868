"""What ResLRB keeps in a .blend file. Stored files hold these names, so they never change."""
