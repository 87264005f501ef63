"""Files and crawls, read into documents."""
