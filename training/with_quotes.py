"""Print a training set with its evidence as words, which is what `fitgate` and `evaluate` read.

The sets give only each evidence's place in its file, counted in characters, so that they hold no text of the documents.

    python training/with_quotes.py training/gesetze.jsonl STATUTES_FOLDER > questions.jsonl
"""

import hashlib
import json
import sys
from pathlib import Path


def main(questions: Path, corpus: Path) -> None:
    for line in questions.read_text(encoding="utf-8").splitlines():
        row = json.loads(line)
        for place in row["evidence"]:
            text = (corpus / place["file"]).read_text(encoding="utf-8")
            place["quote"] = text[place.pop("start") : place.pop("end")]
            if not hashlib.sha256(place["quote"].encode()).hexdigest().startswith(place.pop("sha256")):
                sys.exit(f"{place['file']} is not the version that {row['id']} was written for.")
        print(json.dumps(row))


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*map(Path, sys.argv[1:]))
