"""Faults against real servers, and a checker that holds what clients saw against the promises."""
