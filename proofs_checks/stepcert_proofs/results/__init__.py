"""What `verify`, `sharpest` and `rate` return: the findings of the search, ready to be printed."""
