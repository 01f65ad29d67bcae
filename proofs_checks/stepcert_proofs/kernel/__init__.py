"""All that has to be right, beside the language: the checkers and the replay. No search, no printing."""
