import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner

from sylkdsl.cli import sylk as sylk_command
from tests.faults.samples import SAMPLES


@pytest.fixture
def read_as(sylk):
    """Puts some content in a sample's place, and runs its commands up to the first refusal.
    Gives that refusal, or nothing."""
    for name, sample in SAMPLES.items():
        Path(name).write_bytes(sample.content)

    def run(name, content):
        Path(name).write_bytes(content)
        for line in SAMPLES[name].commands:
            words = shlex.split(line.format(name))
            result = CliRunner().invoke(sylk_command, words, catch_exceptions=False)
            assert "NaN" not in result.stdout or b"nan" in content.lower()
            if result.exit_code:
                assert (result.exit_code, "error" in result.stderr) == (1, True), result.stderr
                return result.stderr
        return ""

    return run
