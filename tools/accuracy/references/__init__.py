"""One module for each family. Its REFERENCES maps op names to References."""
