"""The judge: an instruction-tuned T5 that is asked a question about an excerpt, and stopped before it writes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from tokenizers import Encoding

from inference.runtime import Floats, Model

# The wording that FLAN-T5 was tuned on.
INSTRUCTION = 'Please answer a question about this article. If the question is unanswerable, say "unanswerable".'


@dataclass(frozen=True)
class Activations:
    """The model's state once it has read a prompt."""

    ids: NDArray[np.int64]  # by token
    ends: NDArray[np.int64]  # by token, where it ends in the prompt
    encoded: Floats  # by token
    attention: Floats  # by token, what each head of each decoder layer pays it
    decoded: Floats  # by decoder layer
    first_word: Floats  # by token of the vocabulary, the chance that the reply begins with it

    def tokens_in(self, start: int, end: int) -> NDArray[np.intp]:
        return np.flatnonzero((start < self.ends) & (self.ends <= end))


class Judge(Model):
    role = "judge"
    most_threads = 8  # it reads one or two long sequences, which would leave the other cores idle

    @staticmethod
    def prompt(excerpt: str, question: str) -> str:
        return f"{excerpt} {INSTRUCTION} {question}"

    def first_token(self, word: str) -> int:
        return int(self.tokenizer.encode(word).ids[0])

    def read(self, prompts: Sequence[str]) -> list[Activations]:
        """Raises TooLong."""
        encodings = [self.tokenizer.encode(prompt) for prompt in prompts]
        return [_taken_apart(*pair) for pair in zip(encodings, self.run(encodings), strict=True)]


def _taken_apart(encoding: Encoding, output: Floats) -> Activations:
    tokens, (width, layers, heads) = len(encoding), map(int, output[:3])
    cuts = np.cumsum([tokens * width, tokens * layers * heads, layers * width])
    encoded, attention, decoded, first_word = np.split(output[3:], cuts)
    return Activations(
        np.array(encoding.ids),
        np.array([end for _, end in encoding.offsets]),
        encoded.reshape(tokens, width),
        attention.reshape(tokens, layers * heads),
        decoded.reshape(layers, width),
        first_word,
    )
