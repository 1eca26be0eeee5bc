"""Run `UV pip install ARGUMENTS` for the running interpreter, with pip's settings, which uv does not read itself."""

import ast
import os
import subprocess
import sys

VARIABLES = {
    "index-url": "UV_DEFAULT_INDEX",
    "extra-index-url": "UV_INDEX",
    "find-links": "UV_FIND_LINKS",
    "trusted-host": "UV_INSECURE_HOST",
    "cert": "SSL_CERT_FILE",
    "client-cert": "SSL_CLIENT_CERT",
    "proxy": "ALL_PROXY",
}
SEPARATORS = {"extra-index-url": " ", "trusted-host": " ", "find-links": ","}
SECTIONS = ("global", "install", ":env:")  # a later one wins


def pip_settings() -> dict[str, str]:
    listed = subprocess.check_output([sys.executable, "-m", "pip", "config", "list"], text=True)
    found = dict(line.split("=", 1) for line in listed.splitlines())
    return {
        key.removeprefix(f"{section}."): ast.literal_eval(value)
        for section in SECTIONS
        for key, value in found.items()
        if key.startswith(f"{section}.")
    }


def main(uv: str, *arguments: str) -> None:
    settings = pip_settings()
    # In the environment, since other users can read a command line, and an index's address may hold a password.
    variables = {
        variable: SEPARATORS[name].join(settings[name].split()) if name in SEPARATORS else settings[name]
        for name, variable in VARIABLES.items()
        if settings.get(name)
    }
    variables["UV_INDEX_STRATEGY"] = "unsafe-first-match"  # as pip does, look in each index for the locked version
    if settings.get("no-index", "").lower() in ("1", "true", "yes", "on"):
        arguments += ("--no-index",)
    own = {name: value for name, value in os.environ.items() if name.startswith("UV_")}
    os.execvpe(uv, [uv, "pip", "install", "--python", sys.executable, *arguments], os.environ | variables | own)


if __name__ == "__main__":
    main(*sys.argv[1:])
