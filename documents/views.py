from uuid import UUID

from django.contrib.auth.decorators import login_required
from django.http import FileResponse, HttpRequest

from accounts.authentication import user_of
from documents import access, originals


@login_required
def download(request: HttpRequest, document_id: UUID) -> FileResponse:
    user = user_of(request)
    return originals.download(access.document_for(user, document_id), acting_user=user)
