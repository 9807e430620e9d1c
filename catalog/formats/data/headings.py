"""What people call the columns that order a table's rows, and those that tell its trials apart."""

import re

TIME = re.compile(
    r"(?i)(?:t|time|timestamp|date|datetime|step|frame|day|year|onset)"
    r"(?:[ _.]?\(?(?:s|ms|sec|min|step|point|stamp|index|no|number)\)?)?"
)
CALENDAR = re.compile(r"(?i)(?:date|day|year)(?!time).*")
STAGE = re.compile(rf"{CALENDAR.pattern}|phase|condition|cond|blk|list|part")
"""What may hold many trials, or else be a step of each."""
IDENTIFIER = re.compile(
    r"(?i)(?:(?P<trial>(?:[in][ _.]?)?trial|trial[ _.]?(?:n|count)|trl|trials\.thisn)"
    r"|sub|subj|subject|participant|pid|pp|vp|worker|individual|animal|mouse|rat|bird|monkey"
    r"|patient|user|neuron|unit|session|run|block|bout|episode|seq|sequence|series|rep|replicate"
    r"|chain|id)"
    r"[ _.]?(?:id|no\.?|nr\.?|num|number|idx|index|#)?"
)
SOURCE = re.compile(r"(?i)variable|chan|clust|trode|sensor|(?<![a-z])(?:ch|cell|name|key)(?![a-z])")
"""Found in the heading of a column that may tell apart what was recorded side by side."""


def is_trial_number(name: str) -> bool:
    """Whether a column numbers trials, each of which may be one row or many.

    >>> [is_trial_number(name) for name in ("TrialNr", "nTrial", "trial_type", "session")]
    [True, True, False, False]
    """
    identifier = IDENTIFIER.fullmatch(name)
    return bool(identifier and identifier["trial"])
