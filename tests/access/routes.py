"""Every route of the URL map, and what must be known about each to try it.

A new route is found by itself, and needs a sign-in unless it is listed here. It must be one that the walk can really
use: teach `World.value_for` its parameters, and `World.body` its fields.
"""

import re
from dataclasses import dataclass
from typing import Any

from django.contrib import admin
from django.urls import URLResolver, get_resolver

PUBLIC = {
    *("login", "logout", "logo", "starting", "admin/login/", "admin/logout/", "admin/password_change/"),
    *("setup/<token>", "password/<secret>", "oidc/start", "oidc/callback"),
    *("api/v1/health", "api/v1/schema", "api/v1/docs"),
}
# Not even a superuser gets anything from these here: they need a link or a provider, or lead nowhere.
UNUSED = {
    *("setup/<token>", "password/<secret>", "oidc/start", "oidc/callback", "account/password"),
    *("slack/<secret>", "scim/v2/<url>"),
    *("api/v1/health", "metrics", "admin/r/<content_type_id>/<object_id>/", "admin/<url>"),
}
PARAMETER = re.compile(r"\(\?P<(\w+)>[^)]*\)|<(?:\w+:)?(\w+)>")


@dataclass(frozen=True)
class Route:
    pattern: str
    view: Any

    @property
    def model_admin(self):
        listed = ((f"admin/{m._meta.app_label}/{m._meta.model_name}/", a) for m, a in admin.site._registry.items())
        return next((model_admin for prefix, model_admin in listed if self.pattern.startswith(prefix)), None)

    @property
    def is_admin_list(self):
        return self.model_admin is not None and self.pattern.count("/") == 3 and self.pattern.endswith("/")

    @property
    def parameters(self):
        return re.findall(r"<(\w+)>", self.pattern)

    @property
    def is_api(self):
        return hasattr(self.view, "cls")

    @property
    def methods(self):
        if self.is_api:
            return [method for method in ("get", "post", "put", "patch", "delete") if hasattr(self.view.cls, method)]
        only_shows = self.pattern.endswith(("<object_id>/", "/history/")) and self.model_admin
        return ["get"] if only_shows else ["get", "post"]

    def address(self, values):
        return "/" + re.sub(r"<(\w+)>", lambda found: str(values[found[1]]), self.pattern)


def discover(patterns=None, prefix=""):
    for entry in get_resolver().url_patterns if patterns is None else patterns:
        pattern = prefix + PARAMETER.sub(lambda found: f"<{found[1] or found[2]}>", str(entry.pattern)).strip("^$")
        if isinstance(entry, URLResolver):
            yield from discover(entry.url_patterns, pattern)
        else:
            yield Route(pattern, entry.callback)
