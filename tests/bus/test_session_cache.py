from types import SimpleNamespace

from streams.bus.stages.session_cache import SessionCache
from streams.detect.pipeline import Pipeline
from streams.settings import Settings
from tests.support.clock import FakeClock
from tests.support.traffic import said


def test_long_comments_count_for_more_and_what_is_dropped_comes_back_whole(starter):
    table, pipeline = {}, Pipeline(starter)
    cache = SessionCache(pipeline.sessions, Settings(cached_comments=100), FakeClock())
    cache.open({0: SimpleNamespace(items=table.items, get=lambda keys: list(map(table.get, keys)))})
    held = []
    for text in "hi", "hi " * 3000:
        names = [f"{len(text)}-{n}" for n in range(10)]
        pipeline.process(event for name in names for event in said(name, [text] * 2))
        cache.touch(cache.shards[0], [pipeline.sessions[name] for name in names])
        cache.trim()
        assert pipeline.sessions.keys() >= set(names)  # not stored yet
        table.update(cache.changes(cache.shards[0]))
        cache.trim()
        held.append(len(pipeline.sessions.keys() & set(names)))
    assert (held, len(cache)) == ([10, 2], 20)
    cache.load(cache.shards[0], names)
    assert [entry.text for entry in pipeline.sessions[names[0]].window] == [text] * 2
