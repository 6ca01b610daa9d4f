"""Say what is in a TFRecord file that comes with no schema."""
