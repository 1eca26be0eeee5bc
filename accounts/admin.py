from typing import Any, TypeVar

from django import forms
from django.contrib import admin
from django.contrib.admin.widgets import FilteredSelectMultiple
from django.contrib.auth.admin import UserAdmin as DjangoUserAdmin
from django.contrib.auth.forms import UserChangeForm
from django.db.models import Model, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from accounts import actions
from accounts.authentication import user_of
from accounts.models import EVERYONE, ApiToken, Tag, User

M = TypeVar("M", bound=Model)


class ReadOnlyAdmin(admin.ModelAdmin[M]):
    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: M | None = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: M | None = None) -> bool:
        return False


class UserForm(UserChangeForm[User]):
    tags = forms.ModelMultipleChoiceField(
        Tag.objects.exclude(name=EVERYONE),
        required=False,
        widget=FilteredSelectMultiple("tags", is_stacked=False),
        help_text="Besides these, the user holds “everyone” and the tags of their groups.",
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial["tags"] = list(self.instance.tags.all())


@admin.register(User)
class UserAdmin(DjangoUserAdmin[User]):
    form = UserForm
    fieldsets = [
        (None, {"fields": ["username", "password", "first_name", "last_name", "email"]}),
        ("May read", {"fields": ["tags", "groups"]}),
        ("May manage", {"fields": ["is_active", "is_staff", "is_superuser", "user_permissions"]}),
    ]

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        super().save_related(request, form, formsets, change)
        if change:
            form.instance.tags.set(form.cleaned_data["tags"])


@admin.register(Tag)
class TagAdmin(admin.ModelAdmin[Tag]):
    list_display = ["name", "description"]
    search_fields = ["name"]
    filter_horizontal = ["users", "groups"]

    def has_change_permission(self, request: HttpRequest, obj: Tag | None = None) -> bool:
        return super().has_change_permission(request, obj) and not (obj and obj.name == EVERYONE)

    def has_delete_permission(self, request: HttpRequest, obj: Tag | None = None) -> bool:
        return super().has_delete_permission(request, obj) and not (obj and obj.name == EVERYONE)


@admin.register(ApiToken)
class ApiTokenAdmin(admin.ModelAdmin[ApiToken]):
    list_display = ["hint", "name", "user", "created_at", "last_used_at"]
    search_fields = ["name", "user__username"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        """A token reads as its user does, so only someone who reads everything may make one for another."""
        return user_of(request).is_superuser

    def has_change_permission(self, request: HttpRequest, obj: ApiToken | None = None) -> bool:
        return False

    def save_model(self, request: HttpRequest, obj: ApiToken, form: Any, change: bool) -> None:
        request.META["honestrag.secret"] = actions.issue_token(obj, acting_user=user_of(request))

    def response_add(self, request: HttpRequest, obj: ApiToken, post_url_continue: str | None = None) -> HttpResponse:
        # Shown in this reply alone: a message would put it in a cookie.
        context = {"title": "New API token", "token": obj, "secret": request.META["honestrag.secret"]}
        return render(request, "admin/accounts/token_issued.html", self.admin_site.each_context(request) | context)

    def delete_model(self, request: HttpRequest, obj: ApiToken) -> None:
        actions.revoke_token(obj, acting_user=user_of(request))

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[ApiToken]) -> None:
        for token in queryset:
            self.delete_model(request, token)
