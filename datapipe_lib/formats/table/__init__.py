"""CSV as people and spreadsheets save it, where the columns are worked out from the file."""
