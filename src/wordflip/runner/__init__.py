"""Plans a job, drives the engine and writes the store."""
