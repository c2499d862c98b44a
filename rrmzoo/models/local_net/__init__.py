"""The network in which each link decides for itself."""
