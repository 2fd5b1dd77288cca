"""Run folders and the other files that wordflip keeps."""
