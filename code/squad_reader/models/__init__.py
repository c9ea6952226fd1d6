"""The typed configuration, the presets, the network that wires layers together, and its checkpoints."""
