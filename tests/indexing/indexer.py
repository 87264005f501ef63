"""An indexer for a process of its own, which can kill itself on the way."""

import os
import signal
from itertools import count

from striver.core.documents import Document, Link
from striver.indexing.local_index import LocalIndex
from striver.indexing.options import IndexOptions


def die_at(fatal_sync):
    syncs, sync = count(1), os.fsync

    def sync_or_die(descriptor):
        if next(syncs) == fatal_sync:
            os.kill(os.getpid(), signal.SIGKILL)
        sync(descriptor)

    os.fsync = sync_or_die


def merge(folder, fatal_sync):
    die_at(fatal_sync)
    LocalIndex(folder, IndexOptions()).merge("docs")


def add_documents(folder, prefix, commits, size, fatal_sync):
    die_at(fatal_sync)
    for commit in range(commits):
        with LocalIndex(folder, IndexOptions()).writer("docs") as writer:
            for n in range(size):
                writer.add(Document(f"{prefix}-{commit}-{n}", text="apple", links=(Link("a"),)))
