import subprocess
from pathlib import Path

from tests.product import COMMAND

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance,ignored_auth"


def test_the_schema_is_valid_and_complete(served):
    done = served.run("spectacular", "--validate", "--fail-on-warn")
    assert done.returncode == 0, done.stderr


def test_schemathesis_finds_no_server_error_and_no_mismatch(served):
    token = served.tokens["owner"]
    answer = served.call("POST", "query", token, {"question": "How long are backups kept?"})[1]
    # Real ids, so that replies with content are checked and not only 404s.
    ids = {
        "document_id": answer["sources"][0]["document_id"],
        "conversation_id": answer["conversation"],
        "answer_id": answer["id"],
        "tag_id": served.call("POST", "tags", token, {"name": "fuzzed"})[1]["id"],
    }
    config = served.scratch / "schemathesis.toml"
    given = ", ".join(f'{name} = "{value}"' for name, value in ids.items())
    config.write_text(f'[[operations]]\nexclude-method = "DELETE"\nparameters = {{ {given} }}\n')
    command = [Path(COMMAND).with_name("schemathesis"), "--config-file", config, "run", f"{served.url}/api/v1/schema"]
    command += ["-H", f"Authorization: Bearer {token}", "--checks", CHECKS, "--seed", "1", "--max-examples", "6"]
    command += ["--phases", "fuzzing", "--request-timeout", "120", "--suppress-health-check", "all"]
    done = subprocess.run(command, cwd=served.scratch, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-6000:]
