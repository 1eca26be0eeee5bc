"""What a staff user may manage: only users and groups with no tag or permission that they lack themselves.

So nothing that they give, and no account that they take over, lets them read or do more than they could before.
"""

from django.contrib.auth.models import Group, Permission
from django.db.models import Q, QuerySet

from accounts.models import EVERYONE, Tag, User
from accounts.tags import groups_of, held_by


def tags(actor: User) -> QuerySet[Tag]:
    return held_by(actor).exclude(name=EVERYONE)


def permissions(actor: User) -> QuerySet[Permission]:
    every = Permission.objects.select_related("content_type")
    if actor.is_superuser:
        return every
    of_groups = Group.permissions.through.objects.filter(group__in=groups_of(actor)).values("permission")
    return every.filter(Q(pk__in=actor.user_permissions.values("pk")) | Q(pk__in=of_groups))


def groups(actor: User) -> QuerySet[Group]:
    within = Group.objects.exclude(tags__in=_other_tags(actor)).exclude(permissions__in=_other_permissions(actor))
    return within.order_by("name")


def users(actor: User) -> QuerySet[User]:
    """Deactivated users and lapsed groups count with all that they would have on coming back."""
    every = User.objects.order_by("username")
    if actor.is_superuser:
        return every
    other_groups = Group.objects.exclude(pk__in=groups(actor).values("pk"))
    return (
        every.filter(is_superuser=False)
        .exclude(pk=actor.pk)  # or they could join an empty group, and wait for it to be granted a tag
        .exclude(tags__in=_other_tags(actor))
        .exclude(user_permissions__in=_other_permissions(actor))
        .exclude(groups__in=other_groups)
        .exclude(provider_groups__in=other_groups)
    )


def may_manage(actor: User, user: User) -> bool:
    return actor.has_perm("accounts.change_user") and users(actor).contains(user)


def _other_tags(actor: User) -> QuerySet[Tag]:
    return Tag.objects.exclude(pk__in=held_by(actor).values("pk"))


def _other_permissions(actor: User) -> QuerySet[Permission]:
    return Permission.objects.exclude(pk__in=permissions(actor).values("pk"))
