"""Finding components, and turning specs into them and back."""
