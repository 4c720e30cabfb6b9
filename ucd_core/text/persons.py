"""English words that show whether a comment speaks to its reader, or about somebody else."""

import re

SECOND_PERSON = re.compile(r"\b(you|u|your|ur|youre|yourself|ya)\b", re.I)
THIRD_PERSON = re.compile(r"\b(he|she|her|him|his|hes|shes|they|guy|girl|dude|kid)\b", re.I)
