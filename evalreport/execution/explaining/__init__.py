"""What a worker measures on a fitted model, for the topic `explain` to gather."""
