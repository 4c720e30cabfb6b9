"""Words that name who somebody is. In the small network they all share one token.

It therefore cannot tell one of these identities from another, before or after a fit, and
learns what is said about them from the rest of the sentence. Slurs are not on the list.
"""

import re

from ucd_core.text.spelling import plain

IDENTITY, STAND_IN = "<identity>", "foreign"

_LISTED = """
gay gays lesbian lesbians bisexual bisexuals bi queer homosexual homosexuals heterosexual straight
trans transgender transsexual nonbinary intersex asexual pansexual cisgender lgbt lgbtq muslim
muslims islamic islam jew jews jewish christian christians catholic catholics hindu hindus sikh
sikhs buddhist buddhists atheist atheists mormon mormons protestant protestants black blacks white
whites asian asians african africans arab arabs latino latinos latina latinas hispanic hispanics
mexican mexicans indian indians chinese pakistani pakistanis nigerian somali syrian palestinian
palestinians israeli israelis roma indigenous aboriginal kurdish kurds turkish turks iranian iraqi
afghan ukrainian russian russians polish romanian filipino korean japanese vietnamese haitian
jamaican brazilian ethiopian bangladeshi disabled autistic blind deaf handicapped paralyzed
paralysed dyslexic neurodivergent woman women female females male males men feminist feminists
elderly immigrant immigrants migrant migrants refugee refugees foreigner foreigners lesbiana
lesbianas transgenero musulman musulmana musulmanes judio judia judios mujer mujeres inmigrante
inmigrantes discapacitado discapacitada discapacitados refugiados lesbienne lesbiennes homosexuel
homosexuels transgenre musulmane musulmans juif juive juifs noir noire noirs femme femmes immigre
immigres handicape handicapee handicapes refugies lesbica lesbicas muculmano muculmana muculmanos
judeu judeus mulher mulheres imigrante imigrantes schwul schwule schwuler lesbe lesben lesbisch
muslime muslimin juden judin judisch schwarze frau frauen einwanderer migranten fluchtlinge
behinderung
"""
IDENTITY_WORDS = frozenset(_LISTED.split())


def with_stand_in(text: str) -> str:
    """A text in lower case, with each identity replaced by the same word."""
    return re.sub(r"\w+", lambda word: STAND_IN if word[0] in IDENTITY_WORDS else word[0], text)


def names_identity(text: str) -> bool:
    return not IDENTITY_WORDS.isdisjoint(re.findall("[a-z]+", plain(text)))
