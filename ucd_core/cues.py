"""What the networks say of one comment. Each cue is a probability."""

from enum import IntEnum


class Cue(IntEnum):
    """The columns of an array of cues. A model without the reader has only the first three."""

    HOSTILITY = 0
    DEFENDS = 1  # stands up for somebody, or reports abuse
    ADDRESSED = 2  # speaks to its reader
    AIMED = 3  # attacks a particular person, and not a group or a public figure
    GRAVE = 4  # threatens, urges self-harm, coerces, blackmails or exposes where somebody lives
    OBJECTS = 5  # asks to stop, or says that it hurts
    PLAYFUL = 6
    THREAT = 7
    SELF_HARM = 8
    SEXUAL = 9
    PRIVACY = 10
    IDENTITY = 11
    EXCLUSION = 12
    INSULT = 13


CATEGORIES = tuple(Cue)[Cue.THREAT :]
"""Worst first."""
HOSTILE_CUES = [Cue.HOSTILITY, Cue.AIMED, Cue.INSULT]
"""Those that a hostile word of a platform's own raises."""
DOUBT, ENGLISH, SKIMMED = range(len(Cue), len(Cue) + 3)
"""The small network has `SKIMMED` outputs: the cues, how likely it is that the reader would find
something, and whether the comment is in English."""
