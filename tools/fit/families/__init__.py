"""One module for each math family, as in shaders/."""
