"""What all layers share: dtypes, scalars, layouts, errors and caches."""
