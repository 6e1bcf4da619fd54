"""Looking on several machines, through Dask. Only this package imports it."""
