"""`Example` and `SequenceExample`: the messages, and parsing them into arrays."""
