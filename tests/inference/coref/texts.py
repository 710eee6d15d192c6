"""Small documents for the tests. Mentions are written in brackets, which may nest."""

from dataclasses import replace
from random import Random

from inference.coref.groups import groups_of
from inference.coref.plays.simulation import simulate_play
from inference.documents import Document, Mention, Play

WOMEN = ("Ana", "Berta", "Carla", "Dina", "Eva")
MEN = ("Tom", "Omar", "Piet", "Ravi", "Sam")


def marked(markup, **fields):
    text, spans, opened = "", [], []
    for character in markup:
        if character == "[":
            opened.append(len(spans))
            spans.append([len(text), None])
        elif character == "]":
            spans[opened.pop()][1] = len(text)
        else:
            text += character
    return Document(fields.pop("id", "text"), text, tuple(Mention(*span) for span in spans), **fields)


def surfaces(text, mentions):
    return [text[mention.start : mention.end] for mention in mentions]


def linked(groups):
    return [set(group) for group in groups if len(group) > 1]


def neutral(n_mentions, *groupings, **fields):
    """A text whose words say nothing, played once for each grouping."""
    plays = tuple(
        given if isinstance(given, Play) else Play(f"w{number}", tuple(map(tuple, given)))
        for number, given in enumerate(groupings)
    )
    return marked(" then ".join(f"[x{number}q]" for number in range(n_mentions)), plays=plays, **fields)


def story(number, rng, sentences=5):
    """A woman, a man and some places, with gold."""
    names = {"she": f"Ms {rng.choice(WOMEN)}", "he": f"Mr {rng.choice(MEN)}"}
    parts, labels = [f"[{names['she']}] met [{names['he']}] on day {number}."], ["she", "he"]
    for place in range(sentences):
        who = rng.choice(("she", "he"))
        parts.append(f"Then [{rng.choice((who, who, names[who]))}] saw [a place{place}].")
        labels += [who, place]
    return marked(" ".join(parts), id=f"story{number}", gold=groups_of(labels))


def played_stories(count, carelessness, seed=0):
    """Each played by every simulated player in `carelessness`."""
    rng = Random(seed)
    stories = [story(number, rng) for number in range(count)]
    return [
        replace(
            d, plays=tuple(simulate_play(w, d.gold, len(d.mentions), rng, c) for w, c in carelessness.items())
        )
        for d in stories
    ]
