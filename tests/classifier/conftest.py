import pytest

import sylkdsl
from tests.helpers.speech import COLUMNS, VOWELS, vowel_rows, write_rows


@pytest.fixture
def train_vowels(tmp_path):
    def train(spec=VOWELS, rows=None, options=COLUMNS):
        (tmp_path / "vowels.sylk").write_text(spec, "utf-8")
        table = write_rows(tmp_path / "vowels.csv", rows or vowel_rows())
        return sylkdsl.train(tmp_path / "vowels.sylk", table, options).model

    return train


@pytest.fixture(scope="session")
def bundled():
    return sylkdsl.load_model("english")
