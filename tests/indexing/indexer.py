"""An indexer for a process of its own, which can kill itself on the way."""

import os
import signal
from itertools import count

from striver.indexing.library import Library
from striver.indexing.options import IndexOptions
from striver.records import Document, Link


def add_documents(folder, prefix, commits, size, fatal_sync):
    syncs, sync = count(1), os.fsync

    def sync_or_die(descriptor):
        if next(syncs) == fatal_sync:
            os.kill(os.getpid(), signal.SIGKILL)
        sync(descriptor)

    os.fsync = sync_or_die
    for commit in range(commits):
        with Library(folder, IndexOptions()).writer("docs") as writer:
            for n in range(size):
                writer.add(Document(f"{prefix}-{commit}-{n}", text="apple", links=(Link("a"),)))
