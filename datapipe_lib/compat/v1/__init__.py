"""TensorFlow 1: a small lazy graph, with iterators and queues on top. It runs input code only."""
