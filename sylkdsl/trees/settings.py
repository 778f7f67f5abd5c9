"""The settings that messages about trees name, each as a flag and as an argument."""

from sylkdsl.support.messages import Setting

CENTRE = Setting("--centre", "centre=")
CLUSTERED = Setting("--ask clustered", 'ask="clustered"')
CONTEXTS = Setting("--contexts STATS", "contexts=")
OUTCOMES = Setting("`accumulate --outcomes`", "accumulate(outcomes=)")
PHONES = Setting("--phones", "phones=")
PHONES_FILE = Setting("--phones phones.txt", 'phones="phones.txt"')
QUESTIONS = Setting("--questions", "questions=")
SPEC = Setting("--spec", "spec=")
