"""Protobuf messages of any type: their schema, their bytes and their fields."""
