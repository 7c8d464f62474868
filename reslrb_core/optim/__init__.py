"""The fit: variables, the terms of the loss, the optimisers, and the schedule that they follow."""
