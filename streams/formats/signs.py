"""Tells an export by its first bytes, to name the `--format` that it needs."""

import re

from streams.formats.source import Source
from ucd_core.errors import UcdError

_SIGNS = {
    "discord": ("a DiscordChatExporter file", rb'"guild"\s*:\s*\{|AuthorID"?[,;\t]"?Author\b'),
    "reddit": ("a Reddit dump", rb'"created_utc"\s*:'),
    "telegram": (
        "a Telegram export",
        rb'"(?:date_unixtime|personal_information)"\s*:|"chats"\s*:\s*\{|"from_id"\s*:\s*"user\d',
    ),
    "twitch": ("a TwitchDownloader chat", rb'"streamer"\s*:\s*\{|"content_offset_seconds"\s*:'),
    "youtube": ("a yt-dlp file", rb'"(?:_time_text|author_is_uploader|format_id|extractor)"\s*:'),
    "jetstream": ("Bluesky's Jetstream", rb'"time_us"\s*:|jetstream\.subscribeEvents#'),
    "instagram": ("the Instagram data", rb'[,"]clmn1[,"]'),
}
_OUR_OWN = re.compile(rb'(?:^|[",;\t|])\s?(?:session[ _-]?id|target_id)\b', re.I | re.M)
_WITHIN = 64 << 10


def check_format(source: Source, form: str) -> None:
    start = source.start[:_WITHIN]
    if _OUR_OWN.search(start):
        return
    likely = [name for name, (_, sign) in _SIGNS.items() if re.search(sign, start)]
    if likely and form not in likely:
        raise UcdError(
            f"{source.name} looks like {_SIGNS[likely[0]][0]}: pass --format {likely[0]}"
        )
