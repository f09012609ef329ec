"""The steppers: native, PyTorch and fixed-shape."""
