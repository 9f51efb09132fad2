"""Trained weights: their files, the layout that their names and shapes show, and their network."""
