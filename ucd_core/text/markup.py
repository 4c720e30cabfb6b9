"""A comment's own words: without its markup, and without what the writer only quotes or links to.

Every repeat in these patterns is bounded or cannot backtrack, so time grows with the text alone.
"""

import html
import re

_MARKED = re.compile(r"[<>&§^`|*_~\[@/\x00-\x08\x0f-\x1f]|www\.")
_INLINE = (
    "a|b|i|u|s|em|strong|span|font|sub|sup|del|ins|mark|small|big|code|colou?r|size|spoiler|url"
)
_BLOCK = "p|br|hr|div|li|ul|ol|h[1-6]|img|pre|blockquote|quote|table|tr|td|html|body"
_TAG = re.compile(rf"[<\[]/?(?:({_BLOCK})|{_INLINE})(?:[ =/][^<>\[\]]{{0,2000}}+)?[>\]]", re.I)
_ENTITY = re.compile(r"&(?:#\d{1,7}|#x[0-9a-f]{1,6}|[a-z]{2,8});", re.I)
_QUOTE_TAG = re.compile(r"([<\[]/?(?:block)?quote\b[^<>\[\]]{0,500}+[>\]])", re.I)
_QUOTED_LINE = re.compile(r"^[ \t]*+>(?![!.:_<]).*", re.M)
_CODE = re.compile(r"```((?:[^`]|`(?!``))++)```|`([^`\n]++)`|<code>([^<]++)</code>")
_LOOKS_LIKE_CODE = re.compile(r"[=;{}\\]|\w\(|[$%]\w|\s--?\w|\w[_/]\w|\|\||&&")
_LABELLED_LINK = re.compile(r"!?\[([^\[\]\n]{0,300}+)\]\((?:https?:|/)[^()\s]*+\)")
_NOT_WORDS = re.compile(
    r"<a?:\w++:\d++>|<(?:@[!&]?|#)\w++>"  # Discord's emotes and mentions
    r"|(?:https?://|\bwww\.)[!-~]*+"
    r"|(?<![\w@$*])(?:@(?!ss)|/?[ur]/)\w[\w.\-@]*+"  # handles
    r"|(?<!\w):[a-z0-9]++_\w++:"  # emoji by name
)
_HANDLE = re.compile(
    r"(?:https?://|\bwww\.)[!-~]*+|<@&\w++>"  # links and Discord's roles are nobody
    r"|<@!?(\w{1,64}+)>|(?<![\w@$*])@(?!ss)(\w(?:[\w.\-@]{0,98}\w)?)"
)
_COLOUR = re.compile(
    r"§\w|&#[0-9a-fA-F]{6}|&[0-9a-fk-or](?=[&\w])|\^\d(?=[a-zA-Z])"  # games
    r"|\x1b\[[\d;]{0,20}m|\x03(?:\d\d?(?:,\d\d?)?)?|[\x02\x0f\x11\x16\x1d-\x1f]"  # terminals, IRC
)
_EMPHASIS = re.compile(
    r"\|\||~~|__|>!|!<"
    r"|(?<![\w*])(\*{1,3}+|_)([^*_\n]{1,300}+)\1(?![\w*])"
    r"|\*\*([^\W_]{1,24}+)\*\*"  # inside a word. An odd pair of stars is a censored one
)
_LETTER = re.compile(r"[^\W\d_]{2}")


def own_words(text: str) -> str:
    if not _MARKED.search(text):
        return text
    text = _CODE.sub(_unless_code, _outside_quote_tags(text))
    text = _TAG.sub(lambda tag: "\n" if tag[1] else "", _LABELLED_LINK.sub(r"\1", text))
    text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    text = _if_words(_QUOTED_LINE.sub("", text), text).replace(":middle_finger:", "🖕")
    text = _COLOUR.sub("", _NOT_WORDS.sub(" ", text))
    return _EMPHASIS.sub(lambda found: found[2] or found[3] or "", text).strip()


def handles_in(text: str) -> list[str]:
    """The people whom the writer names as `@name` or `<@id>`, outside code and quotations."""
    text = _CODE.sub(_unless_code, _outside_quote_tags(text))
    found = _HANDLE.findall(_if_words(_QUOTED_LINE.sub("", text), text))
    return list(dict.fromkeys(filter(None, map("".join, found))))


def _if_words(rest: str, whole: str) -> str:
    """A quotation with no reply is the writer's own, or abuse could hide in one."""
    return rest if _LETTER.search(rest) else whole


def _outside_quote_tags(text: str) -> str:
    parts, depth, kept = _QUOTE_TAG.split(text), 0, []
    for tag, after in zip(parts[1::2], parts[2::2], strict=True):
        depth = max(depth - 1, 0) if tag[1] == "/" else depth + 1
        kept += [after] * (depth == 0)
    if depth or not kept:
        return text
    return _if_words(_TAG.sub(" ", "\n".join([parts[0], *kept])), text)


def _unless_code(found: re.Match[str]) -> str:
    """Backticks around plain words hide nothing."""
    inner = found[1] or found[2] or found[3]
    return " " if _LOOKS_LIKE_CODE.search(inner) else inner
