"""What MkDocs needs to build the manual: `hooks` gathers the pages, and `reference` writes those of the API."""
