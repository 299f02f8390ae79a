import os
import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from gmplab.plugins.cache import Cache, digest_of


def maker(key, made):
    def make(folder):
        made.append(key)
        (folder / "key").write_text(key)

    return make


def use(cache, key, made):
    with cache.entry(key, maker(key, made)) as folder:
        return (folder / "key").read_text()


def test_a_digest_tells_where_its_parts_end():
    assert digest_of(["ab", "c"]) != digest_of(["a", "bc"])


def test_many_at_once_make_an_entry_once(tmp_path):
    made = []
    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(lambda _: use(Cache(tmp_path), "a", made), range(64))) == {"a"}
    assert made == ["a"]


def test_a_failure_leaves_nothing_that_passes_for_an_entry(tmp_path):
    def fail(folder):
        (folder / "key").write_text("half")
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), Cache(tmp_path).entry("a", fail):
        pass
    assert use(Cache(tmp_path), "a", []) == "a"


def test_the_entries_used_longest_ago_go_unless_they_are_in_use(tmp_path):
    cache, made = Cache(tmp_path, capacity=3), []
    with cache.entry("held", maker("held", made)):
        use(cache, "used-again", made)
        use(cache, "old", made)
        for age, key in enumerate(["held", "used-again", "old"]):
            os.utime(tmp_path / key / "in-use", (age, age))
        for key in ["used-again", "new", "newer"]:
            use(cache, key, made)
        assert {path.name for path in tmp_path.iterdir()} == {"held", "used-again", "new", "newer"}
    assert made.count("used-again") == 1


def test_eviction_never_takes_an_entry_from_under_its_user(tmp_path):
    keys = random.Random(1).choices("abcdef", k=600)
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(lambda key: use(Cache(tmp_path, capacity=1), key, []), keys)) == keys
