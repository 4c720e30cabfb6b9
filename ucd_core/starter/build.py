"""Build the shipped model: the reader, then the small network, then the session level."""

import random
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import torch

from ucd_core.model import Model
from ucd_core.progress import Progress
from ucd_core.reader import Reader
from ucd_core.seeds import Example, is_held_out
from ucd_core.starter import finetune
from ucd_core.starter.corrections import corrections
from ucd_core.starter.distil import distil, rated_drill
from ucd_core.starter.lessons.corpora import calm_chats, rows_of, unmasked
from ucd_core.starter.lessons.lines import Line
from ucd_core.starter.lessons.mix import lessons_from, lookalikes
from ucd_core.starter.lessons.tags import Lesson
from ucd_core.starter.lexicon import gather
from ucd_core.starter.toxicity import Toxicity
from ucd_core.starter.turns import cases_for, teach_turns
from ucd_core.text.disguises import undisguised
from ucd_core.text.markup import own_words
from ucd_core.text.tokens import Tokenizer
from ucd_core.training import rehearsal
from ucd_core.training.corpus import Corpus
from ucd_core.training.fit import WordLevel, finish

PASSES, CORRECTION_PACE = 2, 0.2
ENGLISH, FOREIGN, CALM = 110_000, 40_000, 70_000
"""Texts that the small network learns from. The reader rates the first two."""
SESSIONS, CHATS, COMMENTS = 3000, 700, 1500


class Build:
    """`corpora` is the folder of training sets, and `cache` keeps toxic-bert's ratings."""

    def __init__(
        self, corpora: Path, cache: Path, device: torch.device, progress: Progress
    ) -> None:
        self._corpora, self._device, self._progress = corpora, device, progress
        self._toxicity = Toxicity(cache, device, progress)
        self._lexicon = gather(self._toxicity)
        self._rank = Tokenizer(self._lexicon.fingerprints, 1).rank

    def _lessons(self, seed: int) -> list[Lesson]:
        lessons = lessons_from(self._corpora, self._lexicon, self._toxicity, seed)
        return [lesson._replace(text=own_words(lesson.text)) for lesson in lessons]

    @cached_property
    def _unseen(self) -> list[Lesson]:
        """Drawn as for another pass."""
        return self._lessons(PASSES)

    @cached_property
    def _lookalikes(self) -> list[Lesson]:
        return lookalikes(self._unseen, self._lexicon)

    def _undisguised(self, texts: Sequence[str]) -> list[str]:
        return [undisguised(text, self._rank) for text in texts]

    @cached_property
    def _chats(self) -> list[list[tuple[str, str]]]:
        return [chat for chat in calm_chats() if len(chat) >= 4]

    def reader(self) -> Reader:
        torch.manual_seed(0)
        reader = finetune.pretrained()
        reader.network.to(self._device)
        lessons = [lesson for seed in range(PASSES) for lesson in self._lessons(seed)]
        lessons += self._lookalikes
        texts = self._undisguised([lesson.text for lesson in lessons])
        lessons = [each._replace(text=text) for each, text in zip(lessons, texts, strict=True)]
        finetune.finetune(reader, lessons, self._progress)
        reader = finetune.compressed(reader, self._progress)
        finetune.finetune(reader, corrections(reader, lessons), self._progress, CORRECTION_PACE)
        return reader

    def model(self, reader: Reader) -> Model:
        """`reader` has to be the one in the package already."""
        model = self._word_and_session_levels(reader)
        self._teach_turns(model)
        return model

    def _word_and_session_levels(self, reader: Reader) -> Model:
        rng, lexicon = random.Random(0), self._lexicon
        languages = {lesson.text: lesson.language for lesson in self._unseen}
        english, foreign = (
            [text for text, language in languages.items() if (language == "en") == side]
            for side in (True, False)
        )
        texts = rng.sample(english, ENGLISH) + rng.sample(foreign, FOREIGN)
        languages |= (alike := {each.text: each.language for each in self._lookalikes})
        texts += alike
        cues = reader(self._undisguised(texts))
        calm = [
            text
            for text in dict.fromkeys(text for chat in self._chats for _, text in chat)
            if 0 < len(text) < 90
            and lexicon.rude.isdisjoint(text.lower().split())
            and not is_held_out(text)
        ]
        rated = rated_drill(texts, [languages[text] for text in texts], cues, lexicon)
        network = distil(reader, lexicon, rated, rng.sample(calm, CALM), self._progress)
        examples = list(map(Example, texts[:ENGLISH], cues[:, 0].tolist()))
        threads, hostility = rehearsal.conversations(examples, SESSIONS, seed=0)
        fingerprints = np.array(lexicon.fingerprints)
        words = WordLevel(network, fingerprints, np.ones(len(fingerprints), bool), hostility)
        return finish(words, Corpus(threads), 0, self._progress)

    def _teach_turns(self, model: Model) -> None:
        rng = random.Random(0)
        chats = [[Line("-", text, author) for author, text in chat] for chat in self._chats]
        comments = [
            unmasked(row.text)
            for name in ("en-toxic-spans", "en-tweets", "en-goemotions", "zh-cold", "pt-told")
            for row in rng.sample(rows_of(self._corpora, name), COMMENTS)
        ]
        assert model.network.turns
        cases = cases_for(model, rng.sample(chats, CHATS), comments)
        teach_turns(model.network.turns, cases, self._progress)
