import random

from quality_studio.state.word_index import WordIndex


def test_early_and_late_searches_find_exactly_the_files_with_a_hash():
    chance = random.Random(1)
    hashes = [f"{chance.randrange(0x800):06x}" for _ in range(300)]  # many share a bucket
    index = WordIndex()
    files = {}
    for step in range(60):
        added = {f"{step}/{number}.py": chance.sample(hashes, 20) for number in range(3)}
        files |= added
        index.add({path: " ".join(held) for path, held in added.items()})
        for sought in chance.sample(hashes, 10):
            assert index.files_with(sought) == {path for path, held in files.items() if sought in held}
    assert index.files_with(None) == index.files_with("ffffff") == set()
