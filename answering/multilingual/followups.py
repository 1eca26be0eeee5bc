"""Make a German follow-up stand alone by rule. Its nouns are capitalised, so capitals do not mark a name."""

import re

from retrieval import tokens
from retrieval.languages import GERMAN

_OPENER = re.compile(
    r"\s*(?:(?:ok(?:ay)?|und|aber|auch|oder|dann|also|was ist mit"
    r"|wie (?:ist|sieht) (?:es|das)(?: aus| mit)?)\b[\s,]*)*",
    re.IGNORECASE,
)
_PREPOSITION = r"in|im|für|bei|beim|an|am|während|nach|vor|mit|ohne|ab|aus|unter"
_WHOLE_QUESTION = re.compile(
    r"\b(?:was|wer|wen|wem|wie|wann|wo|warum|wieso|weshalb|welche[mnrs]?|ist|sind|hat|habe|haben|gilt|gibt|darf"
    r"|dürfen|kann|können|muss|müssen|soll|wird|werden|bekomm\w+)\b",
    re.IGNORECASE,
)
_REFERS_BACK = re.compile(
    r"\b(?:da(?:für|von|bei|zu|mit|nach|vor|rauf|ran|rüber)|er|sie|ihn|diese[rs]?(?! [A-ZÄÖÜ]))\b"
    r"|\b(?:das|es)(?: [a-zäöü]+)?$|\b(?:[Gg]ilt|[Ii]st|[Gg]eht) das (?:auch|noch|für|bei|in|im)\b"
)
_ALSO_APPLIES = re.compile(r"^(?:gilt|ist|geht) (?:das|dies|es) auch (?:so )?", re.IGNORECASE)
_FILLERS = frozenset("lange lang oft hoch genau dauert bitte dafür davon dabei dazu damit danach davor".split())  # noqa: SIM905
LONGEST = 10  # words


def refers_back(question: str) -> bool:
    return bool(_REFERS_BACK.search(question.rstrip("?. ")) or _OPENER.sub("", question, count=1) != question)


def telling(text: str) -> list[str]:
    return [word for word in tokens.telling_words(text, GERMAN) if word not in _FILLERS]


def completed(question: str, earlier: str) -> tuple[str, list[str]]:
    """The question as it stands alone, and the words of its own that an answer must then mention."""
    before, asked = earlier.rstrip("?. "), question.rstrip("?. ")
    rest = _ALSO_APPLIES.sub("", _OPENER.sub("", asked, count=1)).removesuffix(" aus")
    if not rest or len(rest.split()) > LONGEST:
        return question, []
    if not _WHOLE_QUESTION.search(rest):
        if rest == asked and not re.match(rf"(?:{_PREPOSITION})\b", rest, re.IGNORECASE):
            return question, []
        return _with_fragment(before, rest) + "?", telling(rest)
    if not telling(rest) or (_REFERS_BACK.search(rest) and len(telling(rest)) <= 3):
        topic = " ".join(word for word in before.split()[1:] if word[0].isupper()) or before
        return f"{topic}: {rest}?", telling(rest)
    return question, []


def _with_fragment(question: str, fragment: str) -> str:
    """Put "in Österreich" where the question said "in Deutschland"; failing that, at its end."""
    preposition = re.match(rf"({_PREPOSITION})\s+", fragment, re.IGNORECASE)
    if not preposition:
        return f"{question} bei {fragment}"
    stem = {"im": "in", "beim": "bei", "am": "an"}.get(preposition[1].lower(), preposition[1].lower())
    fragment = fragment[0].lower() + fragment[1:]
    if phrases := list(re.finditer(rf"\b{stem}(?: [a-zäöüß]+){{0,2}} [A-ZÄÖÜ\d][\w-]*", question)):
        return question[: phrases[-1].start()] + fragment + question[phrases[-1].end() :]
    return f"{question} {fragment}"
