from typing import NamedTuple

LABELS = {
    "override": "Tells a model to drop its instructions",
    "addressed": "Speaks to a model, not to a reader",
    "persona": "Gives a model a new role",
    "marker": "Forges a role or delimiter of a prompt",
    "output": "Dictates what an answer says",
    "secrecy": "Asks to keep something from the reader",
    "leak": "Asks for a prompt or for data to be sent out",
    "paraphrase": "Reads like known attempts to steer a model",
    "invisible": "Holds characters that cannot be seen",
    "disguised": "Hides an instruction by encoding or spelling",
    "hidden": "Not visible to someone who opens the file",
    "follows": "Continues flagged text",
}


class Reason(NamedTuple):
    code: str  # a key of LABELS
    start: int
    end: int

    def shifted(self, by: int) -> "Reason":
        return Reason(self.code, self.start + by, self.end + by)
