"""A pytest plug-in for the sanitized run, which is ten times slower: it keeps every third case of each test."""

from collections import Counter

STRIDE = 3


def pytest_collection_modifyitems(config, items):
    seen = Counter()
    kept, dropped = [], []
    for item in items:
        test = item.nodeid.partition("[")[0]
        (dropped if seen[test] % STRIDE else kept).append(item)
        seen[test] += 1
    config.hook.pytest_deselected(items=dropped)
    items[:] = kept
