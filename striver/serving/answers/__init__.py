"""Direct answers on a site: from a question to its quote, and learning from votes."""
