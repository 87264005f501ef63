"""Topic detection and tracking in a stream of documents."""
