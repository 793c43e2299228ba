"""Synthetic files: T-mall's format 1, drawn from published summary figures alone, and a shop's order export."""

from features.demo.writing import DEMO_MARKER, DEMO_SCALE, write_demo

__all__ = ["DEMO_MARKER", "DEMO_SCALE", "write_demo"]
