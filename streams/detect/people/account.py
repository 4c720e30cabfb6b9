"""What one person has received and sent, for `ucd user`."""

from collections.abc import Iterable

import msgspec

from streams.detect.alerting.policy import incident_id, status_of
from streams.detect.incidents.case import most_hostile
from streams.detect.people.notices import Sighting
from streams.detect.people.person import Person


class Hostile(msgspec.Struct):
    """A hostile comment. Text that is gone is empty."""

    ts: float
    session_id: str
    comment_id: str
    user_id: str
    target_user_id: str
    weight: float
    categories: list[str]
    text: str


class Involvement(msgspec.Struct):
    """A campaign against the person, or one that they take part in."""

    incident_id: str
    status: str
    target_user_id: str
    aggressors: list[str]


class Account(msgspec.Struct):
    """What `ucd user` prints. Comments are in order of time."""

    user_id: str
    received: list[Hostile] = []
    sent: list[Hostile] = []
    campaigns: list[Involvement] = []


def account_of(user: str, people: Iterable[Person]) -> Account:
    account = Account(user)
    for person in people:
        target = person.user_id
        for _, each in person.sightings():
            if user in (target, each.user_id):
                (account.received if user == target else account.sent).append(
                    _hostile(each, target)
                )
        if (campaign := person.campaign) and user in (target, *campaign.force):
            standing, aggressors = campaign.standing, most_hostile(campaign.force, target)
            account.campaigns.append(
                Involvement(incident_id(standing), status_of(standing), target, aggressors)
            )
    for comments in account.received, account.sent:
        comments.sort(key=lambda each: (each.ts, each.session_id, each.comment_id))
    account.campaigns.sort(key=lambda each: each.target_user_id)
    return account


def _hostile(each: Sighting, target: str) -> Hostile:
    place = each.ts, each.session_id, each.comment_id
    return Hostile(*place, each.user_id, target, each.weight, each.categories, each.text)
