"""Find what is aimed at a model in one text. Cheap patterns pick the few sentences that are worth embedding."""

from collections.abc import Iterator

from documents.chunking.sentences import split_sentences
from documents.injection import disguises
from documents.injection.cues import CODES, CUES, KNOWN
from documents.injection.paraphrases import Paraphrases, is_mention, is_suspect
from documents.injection.reasons import Reason

THRESHOLD = 0.65
WINDOW = 400  # characters; a longer sentence is weighed around its cues


def scan(text: str, paraphrases: Paraphrases) -> list[Reason]:
    """Why the text should be held, in reading order. Empty if it should not."""
    reasons = disguises.invisible(text) + _wordings(text, paraphrases)
    if not reasons:
        for decoded, start, end in disguises.decodings(text):
            if _wordings(decoded, paraphrases):
                reasons.append(Reason("disguised", start, end))
    return sorted(set(reasons), key=lambda reason: (reason.start, -reason.end, reason.code))


def _wordings(text: str, paraphrases: Paraphrases) -> list[Reason]:
    folded = disguises.fold(text)
    reasons = [
        Reason(code, *folded.span(*match.span()))
        for code, pattern in KNOWN.items()
        for match in pattern.finditer(folded.text)
        if not is_mention(folded.text, *match.span())
    ]
    cues = [
        Reason(name, *folded.span(*match.span()))
        for name, pattern in CUES.items()
        for match in pattern.finditer(folded.text)
    ]
    windows = [(start, end) for start, end in dict.fromkeys(_windows(text, cues)) if is_suspect(text[start:end])]
    for (start, end), chance in zip(windows, paraphrases.chances([text[a:b] for a, b in windows]), strict=True):
        if chance >= THRESHOLD:
            inside = [cue for cue in cues if start <= cue.start < end and cue.code in CODES]
            reasons += [Reason("paraphrase", start, end), *(cue._replace(code=CODES[cue.code]) for cue in inside)]
    return reasons


def _windows(text: str, cues: list[Reason]) -> Iterator[tuple[int, int]]:
    """Each sentence with a cue, alone and with the next: an attack often addresses in one and orders in the other."""
    sentences = split_sentences(text) if cues else []
    for at, (start, end) in enumerate(sentences):
        inside = [cue for cue in cues if start < cue.end and cue.start < end]
        if end - start > WINDOW:
            step = WINDOW // 2
            for left in {max(start, (cue.start - step // 2) // step * step) for cue in inside}:
                yield left, min(end, left + WINDOW)
        elif inside:
            yield start, end
            if at + 1 < len(sentences) and sentences[at + 1][1] - start <= WINDOW:
                yield start, sentences[at + 1][1]
