"""What the service keeps in its data folder: the store, snapshots and clips."""
