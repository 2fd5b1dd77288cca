"""Whole engines in Ray workers, with the driver alone writing."""
