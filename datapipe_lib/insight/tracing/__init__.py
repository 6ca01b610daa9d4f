"""Record a pipeline as it runs, step by step, for the player to replay."""
