"""Fixtures that several test files use."""
from small_press import device, fault_library, faults, model_file, press  # noqa: F401
