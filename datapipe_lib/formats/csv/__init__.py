"""CSV by TensorFlow's strict rules, where you say what each column holds."""
