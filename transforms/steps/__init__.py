"""The Beam transforms: a few lines each around the plain functions beside this folder."""
