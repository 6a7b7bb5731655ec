"""A toy inference library, for shardline's demo."""
