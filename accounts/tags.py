from collections.abc import Iterable

from django.contrib.auth.models import Group
from django.db.models import Q, QuerySet

from accounts.models import EVERYONE, Tag, User, tag_name


def held_by(user: User) -> QuerySet[Tag]:
    """The tags granted to the user or to one of their groups, and `everyone`."""
    if not user.is_active:
        return Tag.objects.none()
    if user.is_superuser:
        return Tag.objects.all()
    own = Tag.users.through.objects.filter(user=user).values("tag")
    of_groups = Tag.groups.through.objects.filter(group__in=Group.objects.filter(user=user)).values("tag")
    return Tag.objects.filter(Q(name=EVERYONE) | Q(pk__in=own) | Q(pk__in=of_groups))


def ensure_tags(names: Iterable[str]) -> list[Tag]:
    """The tags of these names, created where missing."""
    return [Tag.objects.get_or_create(name=name)[0] for name in sorted({tag_name(raw) for raw in names})]
