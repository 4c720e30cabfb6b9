"""`ucd user`, from a cluster."""

from streams.bus.control import tables
from streams.bus.control.log import ControlLog
from streams.detect.people.account import Account, account_of


def account_live(control: ControlLog, user: str) -> Account:
    """As of the last checkpoint."""
    return account_of(user, tables.people_involving(control, user))
