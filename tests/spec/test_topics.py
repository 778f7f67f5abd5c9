import pytest

import sylkdsl
from sylkdsl.compiler.loader import bundled_specs
from sylkdsl.spec.topics import notation_of

SPEC = """
feature voice
feature manner { stop fricative }
phone p [-voice stop]
phone b d [+voice stop]
phone s [-voice fricative]
phone z [+voice fricative]
class surplus_set = {p z}
constituent onset = any
label context = "{L}-{C}+{R}"
questions asked for context {
  ask L about [stop +voice], features, classes
}
"""


def notations(spec):
    return {
        question.topic: question.notation
        for question_set in spec.question_sets.values()
        for question in question_set.questions
    }


@pytest.mark.parametrize("name", bundled_specs())
def test_a_bundled_question_reads_the_same_from_its_spec_and_from_a_file(name):
    kept = notations(sylkdsl.load(name))
    assert kept == {topic: notation_of(topic) for topic in kept}


def test_a_notation_has_the_signs_that_the_author_wrote_and_no_others():
    kept = notations(sylkdsl.check_text(SPEC).require())
    assert kept["stop_plus_voice"] == "stop +voice"
    assert kept["minus_voice"] == "-voice"
    assert kept["surplus_set"] == "surplus_set"
