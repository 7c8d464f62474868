"""What a fit may change, as tensors of unknowns and the functions that turn them into a scene."""
