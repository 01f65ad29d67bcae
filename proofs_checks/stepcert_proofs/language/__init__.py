"""What a claim says: its language, and the scalar conditions that it comes down to."""
