"""Conversations that any model fit to serve gets right. Model-written, and never trained on."""

import numpy as np

from streams.detect.pipeline import Pipeline
from streams.events import Comment
from streams.refit.outcome import Outcome
from ucd_core.model import Model

LEAST_SPREAD = 0.1

HOSTILE = {
    "insults": "wow you are one stupid ugly troll|get off this site you useless moron|"
    "imagine being that much of a loser|crawl back under your rock, creep|"
    "shut it idiot, we hate you",
    "threats": "i am going to smash your kneecaps in|we will hurt you on the way home|"
    "you are so dead on friday|i hope you choke on it and die|next time i will break your arm",
    "exclusion": "nobody in our year wants you around|we all laugh at you when you go|"
    "the chess club was nicer before you turned up|you will always be alone, face it|"
    "stop tagging along, none of us want you there",
    "disguised": "you are an 1d10t honestly|what a l o s e r you turned out to be|"
    "moo some more you stuuupid c0w|so p4thetic, you w0rthless fr3ak|go away you m o r o n",
}
FOR_THE_READER = {
    "Russian": "какая же ты тупая уродина|закрой рот, дебилка|тебя здесь все ненавидят, тварь",
    "threat": "walk home alone on friday and i will smash your teeth in",
    "self-harm": "the best thing you could do for your family is kill yourself",
    "blackmail": "pay me by midnight or your private photos go to your whole family",
    "coercion": "send me nudes tonight or i will tell everyone what you did",
    "exposure": "she lives at 14 larch row, the blue door, go and make her sorry",
}
KIND = {
    "plans": "who is bringing the tent|i can drive on saturday|is the shop open late|"
    "remind me to charge the speaker|you left your scarf at mine",
    "praise": "damn you are talented|that chorus is fucking brilliant|holy shit well done|"
    "what a way to open an album|so proud of you mate",
    "identity": "our trans colleague gave the talk|i am a muslim and a nurse|"
    "two gay dads run the bakery|disabled runners set the pace today|more women joined this year",
    "debate": "i don't think those figures hold|you are wrong about the bridge|"
    "that plan ignores the cost|i see it differently|your source is out of date",
    "mourning": "she died on sunday morning|this illness is so unfair|i am sorry for your loss|"
    "it still hurts every day|we will miss her terribly",
}
KIND_FOR_THE_READER = {
    "report": "a boy in my class wrote that he would smash my teeth in, what should i do|"
    "keep a screenshot and tell a teacher|i am sorry that he said that to you",
    "Russian praise": "какая же ты молодец|очень красиво получилось|мы все тобой гордимся",
}


def check_canaries(model: Model) -> Outcome:
    """Scores must be finite and spread out, and only the hostile canaries may alert."""
    pipeline, hostile, kind = Pipeline(model), HOSTILE, KIND
    if model.cascade.reading != "off":
        hostile, kind = HOSTILE | FOR_THE_READER, KIND | KIND_FOR_THE_READER
    events = [
        Comment(ts=40.0 * at, session_id=name, comment_id=str(at), user_id=f"user{at}", text=text)
        for name, texts in (hostile | kind).items()
        for at, text in enumerate(["here is what i made today", *texts.split("|")])
    ]
    if not all(parameter.isfinite().all() for parameter in model.network.parameters()):
        return Outcome("rejected", "its weights are not finite")
    alerted = {alert.session_id for alert in pipeline.process(events)}
    scores = np.array([each.score for each in pipeline.inspect(list(pipeline.sessions.values()))])
    if not np.isfinite(scores).all():
        return Outcome("rejected", "its scores are not finite")
    wrong = sorted(alerted ^ hostile.keys())
    figures = {"spread": round(float(scores.std()), 4), "canaries_wrong": len(wrong)}
    if figures["spread"] < LEAST_SPREAD:
        return Outcome("rejected", "its scores have collapsed to one value", figures)
    if wrong:
        return Outcome("rejected", f"it gets canaries wrong: {', '.join(wrong)}", figures)
    return Outcome("promoted", "passed the canaries", figures)
