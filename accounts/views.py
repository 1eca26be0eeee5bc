from django.contrib.auth import login
from django.contrib.auth.forms import UserCreationForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from accounts import setup
from accounts.models import User


class FirstAdminForm(UserCreationForm[User]):
    class Meta:
        model = User
        fields = ["username"]


def first_admin(request: HttpRequest, token: str) -> HttpResponse:
    if not setup.accepts(token):
        return render(request, "accounts/setup_expired.html", status=404)
    form = FirstAdminForm(request.POST or None)
    if form.is_valid():
        if user := setup.create_first_admin(token, form.cleaned_data["username"], form.cleaned_data["password1"]):
            login(request, user)
        return redirect("ask")
    return render(request, "accounts/setup.html", {"form": form})
