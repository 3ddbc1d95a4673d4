"""Requests, results, errors, money and periods."""
