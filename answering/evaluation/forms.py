from django import forms
from django.http import QueryDict

from accounts.models import User
from answering.evaluation import labels
from answering.models import Feedback, Label, Snapshot
from documents.chunking.units import LONGEST_QUOTE
from documents.models import Document
from retrieval.serializers import cleaned


class LabelForm(forms.Form):
    verdict = forms.ChoiceField(
        label="What should the answer be?",
        widget=forms.RadioSelect,
        error_messages={"required": "Choose what the answer should be."},
    )
    words = forms.CharField(
        label="Words that answer it",
        required=False,
        max_length=LONGEST_QUOTE,
        help_text="Copy the few that a right quote must hold.",
    )
    path = forms.CharField(
        label="Their document's path",
        required=False,
        max_length=1000,
        help_text="Needed only if it is not among the passages found.",
    )

    def __init__(self, snapshot: Snapshot, data: QueryDict | None) -> None:
        self.snapshot = snapshot
        paths = {source["index"]: source["path"] for source in snapshot.answer["sources"]}
        self.quoted = {str(at): (f["quote"], paths[f["source"]]) for at, f in enumerate(snapshot.answer["facts"])}
        super().__init__(data, initial=self._so_far())
        choices = [(key, f"This quote answers it: “{quote}” ({path})") for key, (quote, path) in self.quoted.items()]
        choices += [("none", "The asker's documents do not answer it"), ("words", "These words answer it:")]
        self.fields["verdict"].choices = choices  # type: ignore[attr-defined]

    def _so_far(self) -> dict[str, str]:
        """Its label or, failing that, what the asker's thumb suggests."""
        if label := Label.objects.filter(snapshot=self.snapshot).first():
            path = label.document.path if label.document else ""
            return {"verdict": "words" if path else "none", "words": label.words, "path": path}
        liked = self.snapshot.feedback.filter(kind=Feedback.Kind.UP).exists()
        return {"verdict": "0" if self.quoted else "none"} if liked else {}

    def evidence(self, user: User) -> tuple[Document | None, str]:
        """Raises ValidationError unless the words stand in a document today."""
        data = self.cleaned_data
        if data["verdict"] == "none":
            return None, ""
        words, path = self.quoted.get(data["verdict"], (data["words"], data["path"]))
        return labels.document_with(words, path, self.snapshot, user), cleaned(words)
