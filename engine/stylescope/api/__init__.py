"""The functions that Python users call. `stylescope` itself lists them."""
