"""What a test is trained as. `str` gives the words in which `network.json` stores each kind.

>>> from_words("tied coda onset")
Tied(planes=('coda', 'onset'))
>>> str(Perceptron(256))
'mlp 256'
"""

from attrs import frozen

_MAX_UNIT_DIGITS = 9
"""Keeps a damaged file from giving an enormous number. A judgement, not measured."""


@frozen
class Gaussian:
    """One Gaussian for each class."""

    def __str__(self) -> str:
        return "gaussian"


@frozen
class Mixture:
    """A Gaussian for each of a class's commonest members, and one for the rest."""

    def __str__(self) -> str:
        return "mixture"


@frozen
class Tied:
    """A mixture whose Gaussians differ by the members of these planes, which are sorted."""

    planes: tuple[str, ...]

    def __str__(self) -> str:
        return " ".join(["tied", *self.planes])


@frozen
class Perceptron:
    """A perceptron with one hidden layer. With no hidden units it is logistic regression."""

    hidden_units: int

    def __str__(self) -> str:
        return f"mlp {self.hidden_units}" if self.hidden_units else "logistic"


type ClassifierKind = Gaussian | Mixture | Tied | Perceptron


def from_words(words: str) -> ClassifierKind | None:
    """Return the kind that is stored as these words, or None if there is none."""
    match words.split():
        case ["gaussian"]:
            return Gaussian()
        case ["mixture"]:
            return Mixture()
        case ["tied", *planes]:
            return Tied(tuple(planes))
        case ["logistic"]:
            return Perceptron(0)
        case ["mlp", units] if units.isdecimal() and len(units) <= _MAX_UNIT_DIGITS:
            return Perceptron(int(units))
    return None
