"""The caustic of a scene that is being moved: rough at once, and sharper while it rests."""
