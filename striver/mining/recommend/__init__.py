"""Collaborative filtering: ratings to predict, and items to suggest."""
