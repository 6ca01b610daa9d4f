"""Find where a pipeline's time goes."""
