"""Where work runs and where its data waits: threads, a cluster, memory and disk."""
