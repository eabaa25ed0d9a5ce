"""Holds cameo-archive to its manual, on a real Dask."""
