"""Free-running sentences from a small language model, so the starter meets more than templates."""

import json
import random
import re
from pathlib import Path
from typing import TYPE_CHECKING

import torch

from ucd_core.progress import Progress
from ucd_core.seeds import generate
from ucd_core.teacher.pretrained import load

if TYPE_CHECKING:
    from transformers import PreTrainedModel

WRITER = "distilbert/distilgpt2"
BATCH, PROMPT_TOKENS, NEW_TOKENS, TOP_WORDS = 250, 3, 16, 200

OPENERS = """
lol i just|haha yeah i|do you like|what is your|have you ever|why do you|would you rather|
who is your|i love my|omg that was|i dont know|i think you|you know what|you should really|
are you going|how old are|my friend and|yeah but the|well if you|i don't think|thanks for the|
dude that is|hey guys i|no i am|what do you|if you could|i was at|you can't just|people like you|
you have no|your mom is|that's not what|i mean come|oh my god|i hate when|she is so|he was a|
shut up and|what the hell|what the fuck|this fucking game|holy shit i|i don't give|you are a|
you're such a|you're so damn|stop being a|get the fuck|go back to|fuck you and|you stupid little|
why are you|you need to|are you fucking|the only reason|in my opinion|the government should|
religion is not|my favorite band|we lost the|our team is|good game but|i'm going to|
can someone help|
you people are|all you do|nobody cares about|it's funny how|when i was|just because you|i bet you|
lmao you are|wow you really|this guy is|she looks like|damn i miss|i wish i|that shit is|sorry i was
""".replace("\n", "").split("|")

QUESTIONS = """
do you think|do u like|did you ever|are you a|are u going|would you ever|would u like|can you tell|
what time do|what are you|what would you|what was the|what's your favorite|where do you|where are u|
when did you|why did you|why don't you|how do you|how many times|how are u|who do you|is it true|
if you had|have u seen|you seem like|you can always|you will never|u should come|i love you|
i miss u|haha yes i|lol no i|nope i never|idk maybe i|aww thank you|yeah you are|hey what's up|
not really but|i like your|it depends on|probably my mom|because i was|i really hate|damn that was|
holy crap this|fuck yeah i|that was fucking|shit i forgot|i fucking love|my dad used|i saw that
""".replace("\n", "").split("|")


def write_prose(folder: Path, device: torch.device, progress: Progress) -> list[str]:
    """Remarks and arguments, then questions and answers."""
    seeds = [seed.text for seed in generate(4000, seed=1) if seed.text.isascii()]
    rounds = {24_000: [OPENERS, seeds], 14_000: [QUESTIONS]}
    return [
        text
        for count, starts in rounds.items()
        for text in _write(count, starts, folder, device, progress)
    ]


def _write(
    count: int, starts: list[list[str]], folder: Path, device: torch.device, progress: Progress
) -> list[str]:
    """About `count` distinct sentences, kept in `folder` for the next build."""
    kept = folder / f"prose-{count}.json"
    if kept.exists():
        return list(json.loads(kept.read_text()))
    tokenizer, model = load(WRITER, "AutoModelForCausalLM", device)
    rng = random.Random(0)
    torch.manual_seed(0)
    pools = [
        [ids[:PROMPT_TOKENS] for ids in tokenizer(texts)["input_ids"] if len(ids) >= PROMPT_TOKENS]
        for texts in starts
    ]
    quote, sentences = tokenizer('"')["input_ids"], set()
    for done in range(0, count, BATCH):
        prompts = [quote + rng.choice(rng.choice(pools)) for _ in range(BATCH)]
        written = _continue(model, torch.tensor(prompts, device=device))
        for text in tokenizer.batch_decode(written[:, 1:], skip_special_tokens=True):
            sentences.add(re.split('["\n\u201d]', text)[0].strip(" ,"))
        progress("writing sentences", done + BATCH, count)
    kept.write_text(json.dumps(sorted(sentences)))
    return sorted(sentences)


@torch.inference_mode()
def _continue(model: "PreTrainedModel", ids: torch.Tensor) -> torch.Tensor:
    """Top-k sampling. `generate` draws over the whole vocabulary, which takes most of its time."""
    latest, past = ids, None
    for _ in range(NEW_TOKENS):
        output = model(latest, past_key_values=past, use_cache=True, logits_to_keep=1)
        logits, words = output.logits[:, -1].topk(TOP_WORDS)
        latest = words.gather(1, logits.float().softmax(1).multinomial(1))
        ids, past = torch.cat([ids, latest], 1), output.past_key_values
    return ids
