"""The functions that input code uses: NumPy's, with TensorFlow's names, dtype rules and errors."""
