"""Generated e-mails that announce seminars, with their speakers, places and times.

They have header lines, values that repeat, and names and times that are no values. Being made
from a few templates, they are easier than real ones: they compare methods, and promise nothing.
Names and titles are drawn from the training part of Cora, and the prose from SciFact.
"""

import random
import re
import textwrap

import orjson

from benchmarks.common import public_data
from striver.core.decoding import read_lines
from striver.mining.extract.spans import LabelledSpan, LabelledText

_HEADERS = [
    *["Who:      {speaker}\n          {affiliation}\nTopic:    {title}"] * 3,
    "Topic:    {title}",
    "Topic:    Seminar",
    "Topic:    {SURNAME} talk",
    "Topic:    Lecture by {speaker}",
]
_BODIES = [
    "{C}{title}\n\n{C}{speaker}\n{C}{affiliation}\n\n{C}{day}, {times}\n{C}{place}",
    "SPEAKER: {SPEAKER}, {affiliation}\nWHEN: {day}; {times}\nWHERE: {place}\nTITLE: {title}",
    '{speaker} of {affiliation} will speak on "{title}" on {day} at {start} in {place}.',
    "Please join us in {place} ({times}) to hear {speaker}, who works with {other}.",
    "{title}\n{speaker} ({affiliation})\n{place}, {start}",
    "The talk by {speaker} has been moved to {place}. It starts at {start}, and ends by {end}.",
    "This {day}, {other} introduces our guest {speaker}. We meet at {start}, {place}.",
    "   Date: {day}\n   Time: {times}\n  Place: {place}\n\n{title}\n\n{speaker}\n{affiliation}",
    "Reminder: the class of {other} meets in {place} today. {speaker} visits from {affiliation}.",
    "There is no seminar on {day}. {other} is away at {affiliation}.",
    "{day} {start} {place}\n\n{SPEAKER}\n{title}\n(joint work with {other} and {other})",
    "As a part of the series, {affiliation} presents {speaker}:\n{title}\n{times} in {place}",
]
_ENDINGS = [
    "Host: {other}",
    "For an appointment with {speaker}, write to {other} ({room}).",
    "Refreshments will be served at {early}.",
    "{speaker} received a doctorate from {affiliation}, under {other}.",
    "Next week: a tutorial at {early}. Ask {other}.",
    "Thanks,\n{other}\n{room}",
]
_MARKED = re.compile("\x02(.)(.*?)\x03", re.S)
_LABELS = {"s": "speaker", "l": "location", "b": "stime", "e": "etime"}


class _Seminar:
    """Writes each part anew where a template names it, a little differently each time."""

    def __init__(self, rng: random.Random, pools: dict[str, list[str]]) -> None:
        self._rng, self._pools = rng, pools
        self._name, self._room = self._other(), self._any_room()
        self._hour, self._minutes = rng.randint(1, 11), rng.choice(["00", "00", "30", "15"])
        self._fixed = {
            "title": rng.choice(pools["title"]),
            "affiliation": rng.choice(pools["institution"]),
            "day": f"{rng.choice(['Monday', 'Thursday', 'Fri.'])}, May {rng.randint(1, 28)}",
            "C": " " * rng.randint(8, 25),
            "SURNAME": self._name.split()[-1],
        }

    def __getitem__(self, part: str) -> str:
        rng = self._rng
        match part:
            case "speaker" | "SPEAKER":
                name = rng.choice(["", "", "", "Dr. ", "Professor "]) + self._name
                return f"\x02s{name.upper() if part.isupper() and rng.random() < 0.5 else name}\x03"
            case "place":
                return f"\x02l{self._room}\x03"
            case "start" | "end":
                return f"\x02{'b' if part == 'start' else 'e'}{self._time(part == 'end')}\x03"
            case "times":
                until = rng.choice([" - ", "-", " to "]) + self["end"]
                return self["start"] + until * (rng.random() < 0.5)
            case "early":
                return self._time(-1)
        return {"other": self._other, "room": self._any_room}.get(part, lambda: self._fixed[part])()

    def _time(self, later: int) -> str:
        suffix = self._rng.choice([" PM", " p.m.", "pm", "", ""])
        minutes = "" if suffix and self._minutes == "00" else f":{self._minutes}"
        return f"{(self._hour + later - 1) % 12 + 1}{minutes}{suffix}"

    def _other(self) -> str:
        return " ".join(self._rng.choice(self._pools[it]) for it in ("first", "last"))

    def _any_room(self) -> str:
        rng = self._rng
        house, number = rng.choice(self._pools["last"][:25]), rng.randint(100, 8999)
        forms = ["{} Hall {}", "{1} {0} Hall", "Room {1}, {0} Building", "{} {}", "{} Auditorium"]
        return rng.choice([*forms, "{0[0]}H {1}"]).format(house, number)


def announcements(count: int, seed: int = 0) -> list[LabelledText]:
    rng, pools = random.Random(seed), _pools()
    return [_announcement(rng, pools) for _ in range(count)]


def _announcement(rng: random.Random, pools: dict[str, list[str]]) -> LabelledText:
    seminar = _Seminar(rng, pools)
    header = [
        f"<0.{rng.randint(1, 28)}.4.95.{rng.randint(10, 59)}@example.edu>\nType:     seminars",
        rng.choice(_HEADERS),
        f"Dates:    {rng.randint(1, 28)}-May-95\nTime:     {{times}}",
        *["Place:    {place}"] * (rng.random() < 0.4),
        f"PostedBy: {{other}} on 2-May-95 at {rng.randint(8, 17)}:{rng.randint(10, 59)}\nAbstract:",
    ]
    # As on a real list, a few layouts are common and most are rare.
    body = rng.choices(_BODIES, [1 / rank for rank in range(1, len(_BODIES) + 1)])[0]
    parts = [body, rng.choice(pools["prose"]), *rng.sample(_ENDINGS, rng.randint(0, 2))]
    written = (it if it is parts[1] else it.format_map(seminar) for it in parts)
    paragraphs = (it if "\n" in it else textwrap.fill(it, 72) for it in written)
    marked = "\n\n".join(["\n".join(header).format_map(seminar), *paragraphs])
    spans = [
        LabelledSpan(it.start() - 3 * at, it.end() - 3 * (at + 1), _LABELS[it[1]])
        for at, it in enumerate(_MARKED.finditer(marked))
    ]
    return LabelledText(_MARKED.sub(r"\2", marked), spans)


def _pools() -> dict[str, list[str]]:
    pools: dict[str, list[str]] = {}
    references = read_lines(public_data("extraction/cora-references/train.jsonl.gz"))
    for row in map(orjson.loads, references):
        for start, end, label in row["spans"]:
            pools.setdefault(label, []).append(row["text"][start:end].strip('",. '))
    names = re.findall(r"([A-Z][a-z]+) (?:[A-Z]\. )?([A-Z][a-z]+)", "; ".join(pools["author"]))
    pools["first"], pools["last"] = map(list, zip(*names, strict=True))
    abstracts = read_lines(public_data("search/scifact/corpus.jsonl.gz"))
    pools["prose"] = [orjson.loads(line)["text"][:900] for line in abstracts]
    return pools
