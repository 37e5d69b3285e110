"""What the compile scripts know about English words."""
