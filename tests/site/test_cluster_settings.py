import pytest

from honestrag_site import cluster
from honestrag_site.environment import BadSetting


def read(monkeypatch, **values):
    for name, value in values.items():
        monkeypatch.setenv(f"RAG_{name}" if name == "SEARCH_BACKEND" else f"RAG_OPENSEARCH_{name}", value)
    return cluster.backend(), cluster.addresses(), cluster.credentials(cluster.addresses()), cluster.ca_file()


def test_several_addresses_are_read_and_a_password_may_stay_on_this_machine(monkeypatch):
    assert read(monkeypatch) == ("", [], ("", ""), "")
    given = {
        "SEARCH_BACKEND": "OpenSearch",
        "URL": "http://127.0.0.1:9200/, https://b/os",
        "USER": "u",
        "PASSWORD": "p",
    }
    assert read(monkeypatch, **given) == ("opensearch", ["http://127.0.0.1:9200", "https://b/os"], ("u", "p"), "")


@pytest.mark.parametrize(
    ("values", "said"),
    [
        ({"SEARCH_BACKEND": "solr"}, "one of postgres, opensearch"),
        ({"SEARCH_BACKEND": "opensearch"}, "URL must be the cluster's address"),
        ({"URL": "https://a:9200,b:9200"}, "addresses between commas"),
        ({"URL": "https://admin:sesame@a"}, "without a user or password"),
        ({"URL": "http://a", "USER": "admin", "PASSWORD": "sesame"}, "https addresses"),
        ({"PASSWORD": "sesame"}, "USER must be set"),
        ({"CA_FILE": __file__}, "certificates in PEM form"),
    ],
)
def test_a_bad_setting_is_named_and_no_password_is_shown(monkeypatch, values, said):
    with pytest.raises(BadSetting, match=said) as refused:
        read(monkeypatch, **values)
    assert "sesame" not in str(refused.value)
