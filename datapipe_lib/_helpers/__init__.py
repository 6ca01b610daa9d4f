"""Small helpers that belong to no subject. They import only `errors` and `elements`."""
