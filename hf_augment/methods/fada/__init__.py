"""Feature-aware data augmentation."""
