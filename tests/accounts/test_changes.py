import pytest
from django.contrib.auth.models import Group
from django.utils import timezone

from accounts.models import AuditEvent, Tag, User
from tests.accounts.helpers import act, browser_of, edit, events, sign_in


def recorded_by(change):
    before = list(AuditEvent.objects.values_list("pk", flat=True))
    change()
    return [(e.action, e.username, e.detail) for e in AuditEvent.objects.exclude(pk__in=before).order_by("at")]


def test_each_side_of_a_grant_is_audited_with_who_made_it(owner, ada):
    client, hr, team = browser_of(owner), Tag.objects.get(name="hr"), Group.objects.create(name="Team")
    user_page, tag_page = f"/admin/accounts/user/{ada.pk}/change/", f"/admin/accounts/tag/{hr.pk}/change/"
    assert recorded_by(lambda: edit(client, user_page)) == []
    assert recorded_by(lambda: edit(client, tag_page, holders=[], holding_groups=[team])) == [
        ("tag.revoked", "owner", {"tag": "hr", "user": "ada"}),
        ("tag.granted", "owner", {"tag": "hr", "group": "Team"}),
    ]
    assert recorded_by(lambda: edit(client, f"/admin/auth/group/{team.pk}/change/", members=[ada], name="People")) == [
        ("group.renamed", "owner", {"group": "People", "before": "Team"}),
        ("group.joined", "owner", {"group": "People", "user": "ada"}),
    ]
    auditors = Group.objects.get(name="Auditor")
    assert recorded_by(lambda: edit(client, user_page, roles=[auditors], is_superuser=True)) == [
        ("role.granted", "owner", {"user": "ada", "superuser": True}),
        ("role.granted", "owner", {"user": "ada", "group": "Auditor"}),
    ]


def test_changes_in_a_shell_are_audited_and_only_real_ones(ada, counsel):
    hr, legal = Tag.objects.get(name="hr"), Tag.objects.get(name="legal")
    assert recorded_by(lambda: (ada.tags.add(hr), ada.tags.remove(legal), ada.save())) == []
    assert recorded_by(hr.users.clear) == [("tag.revoked", "", {"tag": "hr", "user": "ada"})]


def test_deleting_a_group_records_what_its_members_lose(owner, ada):
    team = Group.objects.create(name="Team")
    team.user_set.add(ada)
    team.tags.add(Tag.objects.get(name="hr"))
    client = browser_of(owner)
    assert recorded_by(lambda: act(client, "/admin/auth/group/", "delete_selected", team)) == [
        ("tag.revoked", "owner", {"tag": "hr", "group": "Team"}),
        ("group.left", "owner", {"user": "ada", "group": "Team"}),
        ("group.deleted", "owner", {"group": "Team"}),
    ]


def test_records_outlive_their_user(owner, ada):
    sign_in("ada")
    act(browser_of(owner), "/admin/accounts/user/", "delete_selected", ada)
    assert events("user.deleted", user="ada")[0].user == owner
    assert events("signin.succeeded")[0].username == "ada"


@pytest.mark.parametrize(("identity", "keeps"), [("", True), ("issuer 1906", False)])
def test_a_demoted_superuser_who_has_single_sign_on_loses_their_password(owner, ada, identity, keeps):
    vouched_until = timezone.now() if identity else None
    User.objects.filter(pk=ada.pk).update(is_superuser=True, identity=identity, vouched_until=vouched_until)
    edit(browser_of(owner), f"/admin/accounts/user/{ada.pk}/change/", is_superuser=False)
    ada.refresh_from_db()
    assert (ada.is_superuser, ada.has_usable_password()) == (False, keeps)
    assert bool(events("password.removed")) != keeps
