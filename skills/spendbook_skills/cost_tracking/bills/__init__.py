"""Providers' exports, read into one form and compared with what was recorded."""
