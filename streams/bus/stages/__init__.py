"""The agents' work: the keyed stages, and the scorer that they call."""

from collections.abc import Callable

from streams.bus.stages.comments import CommentsStage
from streams.bus.stages.follows import FollowsStage
from streams.bus.stages.people import PeopleStage
from streams.bus.stages.reviews import ReviewsStage
from streams.bus.stages.stage import Context, Stage

STAGES: list[Callable[[Context], Stage]] = [CommentsStage, FollowsStage, PeopleStage, ReviewsStage]
"""A worker runs each of these. A new one also needs its line in `kafka.topics.TABLES`."""
