"""The tables that people save: CSV, Parquet and JSON Lines. Only this package imports Arrow."""
