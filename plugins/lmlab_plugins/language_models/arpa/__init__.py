"""Reading back-off n-gram models in the ARPA text format."""
