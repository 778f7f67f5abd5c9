"""How the tree commands take statistics: sylk's own, Kaldi's or HTK's."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import click

import sylkdsl
from sylkdsl.cli.options import PATH, together
lazy from sylkdsl.trees.statistics import Statistics

statistics_argument = click.argument(
    "sources", metavar="STATS...", type=PATH, nargs=-1, required=True
)
kaldi_options = together(
    click.option("--phones", type=PATH, help="Kaldi's phones.txt, if not beside the statistics."),
    click.option("--centre", type=click.IntRange(0), help="Kaldi's central position, from 0."),
)


class KaldiOptions(NamedTuple):
    """What a treeacc file does not say of itself."""

    phones: Path | None
    centre: int | None

    def load(self, sources: Sequence[Path], *, phones_used_elsewhere: bool = False) -> Statistics:
        """The sum of these statistics. Raises UsageError if `--phones` is given and has no use."""
        statistics = sylkdsl.load_statistics(*sources, phones=self.phones, centre=self.centre)
        if self.phones and not statistics.schema.is_from_kaldi and not phones_used_elsewhere:
            raise click.UsageError(
                "--phones has no effect, since no file here has phones by number"
            )
        return statistics
