"""What every part that loads a torch model shares."""
