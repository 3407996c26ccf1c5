"""A study's recordings in memory: checked against each other and cut into windows."""
