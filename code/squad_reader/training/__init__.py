"""The training loop, its schedule and optimizer, and the experiment's folder."""
