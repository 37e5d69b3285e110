"""Models behind small protocols, and the loading, placement, batching and caching that they share."""
