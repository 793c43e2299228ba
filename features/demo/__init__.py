"""Synthetic files in the shape of T-mall's format 1, drawn from published summary figures alone."""

from features.demo.writing import DEMO_MARKER, DEMO_SCALE, write_demo

__all__ = ["DEMO_MARKER", "DEMO_SCALE", "write_demo"]
