"""The scripts that install the packages."""

import json
import os
import subprocess
import sys

from scripts.lock import closure
from tests.product import Product
from tests.site.installing import ROOT


def script(file, source):
    file.write_text(f"#!{sys.executable}\nimport json, os, sys\n{source}\n")
    file.chmod(0o700)
    return str(file)


def locked(name):
    lines = (ROOT / "requirements" / f"{name}.txt").read_text().splitlines()
    return {line.partition("==")[0] for line in lines if not line.startswith("#")}


def test_the_base_packages_hold_all_that_they_need_and_no_torch():
    assert closure(sorted(locked("base"))).keys() == locked("base")
    assert {"torch", "transformers", "sentence-transformers"} <= locked("torch") - locked("base")


def test_uv_is_given_pips_settings_and_no_password_is_on_its_command_line(tmp_path):
    (tmp_path / "pip.conf").write_text(
        "[global]\nindex-url = https://old.example/simple\ncert = /etc/company.pem\nfind-links =\n  /a\n  /b\n"
        "[install]\nindex-url = https://me:hunter2@new.example/simple\n[download]\nno-index = yes\n"
    )
    uv = script(tmp_path / "uv", "print(json.dumps([sys.argv, dict(os.environ)]))")
    environment = {"PIP_CONFIG_FILE": str(tmp_path / "pip.conf"), "PIP_EXTRA_INDEX_URL": "https://more.example/simple"}
    said = subprocess.check_output([sys.executable, ROOT / "scripts/uv_install.py", uv, "six"], env=environment)
    arguments, variables = json.loads(said)
    assert arguments[1:] == ["pip", "install", "--python", sys.executable, "six"]
    assert variables["UV_DEFAULT_INDEX"] == "https://me:hunter2@new.example/simple"
    assert (variables["UV_INDEX"], variables["UV_FIND_LINKS"]) == ("https://more.example/simple", "/a,/b")
    assert variables["SSL_CERT_FILE"] == "/etc/company.pem"


def test_a_server_that_needs_torch_hands_over_to_its_launcher_once(tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import sys\nsys.modules['sentence_transformers'] = None\n")
    launcher = script(tmp_path / "start", "print(os.environ['HONESTRAG_EXTRA'], *sys.argv[1:])")
    product = Product(tmp_path, RAG_JUDGE_MODEL="example/other", HONESTRAG_LAUNCHER=launcher, HF_HUB_OFFLINE="1")
    product.env["PYTHONPATH"] = os.pathsep.join([str(tmp_path), str(ROOT)])
    done = product.run("serve", "--port", "0")
    assert (done.returncode, done.stdout.splitlines()[-1]) == (0, "torch --port 0")
    done = product.run("serve", "--port", "0", HONESTRAG_EXTRA="torch")
    assert done.returncode == 1 and "example/other needs torch" in done.stderr
    assert product.processes() == []
