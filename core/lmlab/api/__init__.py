"""The functions of the Python API. The commands are thin layers over them."""
