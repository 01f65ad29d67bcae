"""Files of certificates: their format, and how they are checked again."""
