"""Statistics and trees, as Kaldi and HTK keep them.

| toolkit | statistics in | questions and roots in          | trees out |
| Kaldi   | `treeacc`     | `kaldi`                         | `kaldi`   |
| HTK     | `mmf`         | `trees.questions.from_patterns` | `htk`     |

To add a toolkit, give it a module here, and then:

- To read its statistics, add a `StatisticsFormat` and its signature below. Call your reader, which
  returns `Statistics`, from a new case of `planning.load_statistics`.
- To read its questions, return `TreeQuestion`s from a new branch of `planning._read_questions`.
- To write its trees, add it to `export.ExportTarget` and `export.export_trees`, and to the choices
  of `sylk tree export`.
"""

import re
from enum import Enum, auto
from pathlib import Path

from sylkdsl.support.files import existing


class StatisticsFormat(Enum):
    """The kinds of file that statistics are read from."""

    SYLK = auto()
    KALDI_TREEACC = auto()
    HTK_MODELS = auto()
    HTK_OCCUPANCIES = auto()


_SIGNATURES = frozendict(
    {
        StatisticsFormat.KALDI_TREEACC: rb"B?BTS",
        StatisticsFormat.HTK_MODELS: rb"~",
        StatisticsFormat.HTK_OCCUPANCIES: rb'\d+\s+"',
    }
)
"""How each toolkit's file starts, once zero bytes, a byte order mark and white space are gone."""
_SIGNATURE_BYTES = 64


def statistics_format(path: Path) -> StatisticsFormat:
    """Tell a file's format by its first bytes. One that is no toolkit's is taken to be sylk's."""
    with existing(path).open("rb") as stream:
        start = stream.read(_SIGNATURE_BYTES)
    start = start.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
    for file_format, signature in _SIGNATURES.items():
        if re.match(signature, start):
            return file_format
    return StatisticsFormat.SYLK
