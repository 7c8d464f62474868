"""The caustic in the viewport. Nothing here changes the scene, or keeps any of its objects."""
