"""TensorFlow Lite files, written and read without TensorFlow."""
