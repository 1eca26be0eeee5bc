import pytest

from honestrag_site import environment


@pytest.mark.parametrize("issuer", ["https://login.example.com/realms/a", "http://localhost:8080", "http://[::1]"])
def test_a_provider_needs_https_unless_it_is_on_this_machine(monkeypatch, issuer):
    monkeypatch.setenv("RAG_OIDC_ISSUER", issuer)
    assert environment.secure_address("RAG_OIDC_ISSUER", "https://example.com") == issuer
    monkeypatch.setenv("RAG_OIDC_ISSUER", "http://login.example.com")
    with pytest.raises(environment.BadSetting, match="RAG_OIDC_ISSUER must be an https address"):
        environment.secure_address("RAG_OIDC_ISSUER", "https://example.com")


@pytest.mark.parametrize("proxy", ["*", "proxy.example.com", "10.0.0.0/8"])
def test_the_trusted_proxy_is_one_address(monkeypatch, proxy):
    monkeypatch.setenv("RAG_TRUSTED_PROXY", proxy)
    with pytest.raises(environment.BadSetting, match="RAG_TRUSTED_PROXY must be one IP address"):
        environment.ip_address("RAG_TRUSTED_PROXY")
