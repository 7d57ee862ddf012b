"""The ARPA text format of back-off n-gram models, both ways."""
