"""Methods that look for a signal that two views share."""
