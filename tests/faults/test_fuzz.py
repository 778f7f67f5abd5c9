"""Whatever a file holds, a command gives a result or a message. For specs, see tests/syntax."""

import pytest
from hypothesis import given, note, settings

from tests.faults import damage
from tests.faults.samples import ARCHIVES, SAMPLES, TEXTS
from tests.helpers.worlds import randoms


@pytest.mark.parametrize("name", SAMPLES)
def test_the_sample_itself_is_read(read_as, name):
    assert read_as(name, SAMPLES[name].content) == ""


@pytest.mark.parametrize("name", SAMPLES)
@settings(max_examples=settings.default.max_examples // 4)
@given(randoms)
def test_a_damaged_file_gives_no_traceback(read_as, name, random):
    ways = {**dict.fromkeys(TEXTS, damage.in_text), **dict.fromkeys(ARCHIVES, damage.in_archive)}
    content = ways.get(name, damage.in_bytes)(SAMPLES[name].content, random)
    note(repr(content[:2_000]))
    assert "not enough memory" not in read_as(name, content)
