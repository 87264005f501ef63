"""Metrics, significance and models of how users click."""
