"""What the judge knows of English words."""
