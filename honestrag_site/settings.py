"""Django's settings. Those that an admin may set are listed in `.env.example` and docs/admin/settings.md."""

import os
from typing import Literal
from urllib.parse import urlsplit

import django_stubs_ext
from django.conf import global_settings

from honestrag_site import api_settings, cluster, sharing, smtp
from honestrag_site import environment as env
from honestrag_site.profiles import PROFILE_MODELS
from operations import addresses, datadir
from operations.database.embedded import EmbeddedPostgres
from operations.logs import setup as logs

django_stubs_ext.monkeypatch()
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")

RAG_DATA_DIR = env.data_dir()
RAG_CACHE_DIR = env.cache_dir()
RAG_PUBLIC_URL = env.address("RAG_PUBLIC_URL", "https://kb.example.com", path_allowed=False)
RAG_RATE_LIMIT = env.rate("RAG_RATE_LIMIT", "30/min")
RAG_OWNER_RATE_LIMIT = env.rate("RAG_OWNER_RATE_LIMIT", "20/day")

RAG_PROFILE = env.choice("RAG_PROFILE", ("english", "multilingual"))
_models = PROFILE_MODELS[RAG_PROFILE]
RAG_INFERENCE: Literal["auto", "onnx", "torch"] = env.choice("RAG_INFERENCE", ("auto", "onnx", "torch"))
RAG_EMBED_MODEL = env.text("RAG_EMBED_MODEL", _models["embedder"])
RAG_EMBED_QUERY_PREFIX = os.environ.get("RAG_EMBED_QUERY_PREFIX")  # unset: the model's own
RAG_EMBED_DOCUMENT_PREFIX = os.environ.get("RAG_EMBED_DOCUMENT_PREFIX")
RAG_SECOND_EMBED_MODEL = env.text("RAG_SECOND_EMBED_MODEL", _models["second_embedder"])
RAG_SECOND_EMBED_ON_DEMAND = env.flag("RAG_SECOND_EMBED_ON_DEMAND")
RAG_THIRD_EMBED_MODEL = env.text("RAG_THIRD_EMBED_MODEL", _models["third_embedder"])
RAG_RERANK_MODEL = env.text("RAG_RERANK_MODEL", _models["reranker"])
RAG_JUDGE_MODEL = env.text("RAG_JUDGE_MODEL", "google/flan-t5-large")
RAG_READER_MODEL = env.text("RAG_READER_MODEL", "deepset/roberta-base-squad2")
RAG_ENTAILMENT_MODEL = env.text("RAG_ENTAILMENT_MODEL", _models["entailment"])

RAG_CHUNKER = env.choice("RAG_CHUNKER", ("sentence", "fixed", "semantic"))
RAG_CHUNK_TOKENS = env.integer("RAG_CHUNK_TOKENS", 400, least=32, most=8192)
RAG_CHUNK_OVERLAP_TOKENS = env.integer("RAG_CHUNK_OVERLAP_TOKENS", 40, least=0, most=1024)
RAG_CHUNK_BREADCRUMB_TOKENS = env.integer("RAG_CHUNK_BREADCRUMB_TOKENS", 64, least=0, most=1024)
RAG_OCR_LANGUAGES = env.matching(
    "RAG_OCR_LANGUAGES", "eng", r"[a-z_]{3,16}(\+[a-z_]{3,16})*", "Tesseract's language codes, such as eng+deu"
)
RAG_PARSE_SECONDS = env.integer("RAG_PARSE_SECONDS", 300, least=1, most=3600)
RAG_WATCH_SECONDS = env.integer("RAG_WATCH_SECONDS", 3, least=1, most=86400)
RAG_READERS_MINUTES = env.integer("RAG_READERS_MINUTES", 5, least=1, most=1440)
RAG_READERS_LAPSE_HOURS = env.integer("RAG_READERS_LAPSE_HOURS", 24, least=1, most=8760)
RAG_INDEX_TASK = "retrieval.tasks.index_version"

RAG_SEARCH_BACKEND = cluster.backend()  # empty: whichever the installation was last moved to
RAG_OPENSEARCH_URL = cluster.addresses()
RAG_OPENSEARCH_USER, RAG_OPENSEARCH_PASSWORD = cluster.credentials(RAG_OPENSEARCH_URL)
RAG_OPENSEARCH_CA_FILE = cluster.ca_file()
RAG_OPENSEARCH_SHARDS = env.integer("RAG_OPENSEARCH_SHARDS", 2, least=1, most=1024)
RAG_OPENSEARCH_REPLICAS = env.integer("RAG_OPENSEARCH_REPLICAS", 1, least=0, most=16)
RAG_VECTOR_SEARCH = env.choice("RAG_VECTOR_SEARCH", ("bits", "exact", "hnsw"))
RAG_HNSW_BUILD_MB = env.integer("RAG_HNSW_BUILD_MB", 2048, least=64, most=1_000_000)
RAG_QUESTIONS_AT_ONCE = env.integer("RAG_QUESTIONS_AT_ONCE", 2, least=1, most=64)
RAG_QUEUE_LENGTH = env.integer("RAG_QUEUE_LENGTH", 30, least=0, most=200)
RAG_QUEUE_SECONDS = env.integer("RAG_QUEUE_SECONDS", 50, least=1, most=3600)

RAG_GATE = env.choice("RAG_GATE", ("auto", "judge", "model", "formula"))
if RAG_GATE == "judge" and RAG_PROFILE != "english":
    raise env.BadSetting("RAG_GATE", "auto, model or formula in the multilingual profile; the judge reads only English")
RAG_GATE_THRESHOLD = env.fraction("RAG_GATE_THRESHOLD")
RAG_GATE_LLM_THRESHOLD = env.fraction("RAG_GATE_LLM_THRESHOLD")

RAG_LLM_BASE_URL = env.address("RAG_LLM_BASE_URL", "http://localhost:11434/v1")
RAG_LLM_API_KEY = env.text("RAG_LLM_API_KEY")
RAG_LLM_MODEL = env.text("RAG_LLM_MODEL")
RAG_LLM_FALLBACK_MODEL = env.text("RAG_LLM_FALLBACK_MODEL")
RAG_LLM_CONTEXT_TOKENS = env.integer("RAG_LLM_CONTEXT_TOKENS", 4096, least=2048, most=2_000_000)
RAG_LLM_MODE = env.choice("RAG_LLM_MODE", ("auto", "direct", "stepwise"))
RAG_LLM_REASONING_EFFORT = env.text("RAG_LLM_REASONING_EFFORT")
RAG_LLM_TIMEOUT_SECONDS = env.integer("RAG_LLM_TIMEOUT_SECONDS", 120, least=1, most=3600)
if RAG_LLM_BASE_URL and not RAG_LLM_MODEL:
    raise env.BadSetting("RAG_LLM_MODEL", "the name of a model when RAG_LLM_BASE_URL is set")
if RAG_LLM_MODEL and not RAG_LLM_BASE_URL:
    raise env.BadSetting("RAG_LLM_BASE_URL", "the endpoint's address when RAG_LLM_MODEL is set")

RAG_AUDIT_RETENTION_DAYS = env.integer("RAG_AUDIT_RETENTION_DAYS", 365, least=0, most=36500)  # 0: for ever
RAG_OTLP_ENDPOINT = env.address("RAG_OTLP_ENDPOINT", "http://localhost:4318/v1/traces")
RAG_OTLP_HEADERS = env.text("RAG_OTLP_HEADERS")
RAG_OTLP_CONTENT = env.flag("RAG_OTLP_CONTENT")
RAG_LANGFUSE_URL = env.address("RAG_LANGFUSE_URL", "https://langfuse.example.com")
RAG_LANGFUSE_PUBLIC_KEY = env.text("RAG_LANGFUSE_PUBLIC_KEY")
RAG_LANGFUSE_SECRET_KEY = env.text("RAG_LANGFUSE_SECRET_KEY")

RAG_SMTP_HOST = EMAIL_HOST = smtp.host()
RAG_SMTP_SECURITY = env.choice("RAG_SMTP_SECURITY", tuple(smtp.PORTS))
EMAIL_PORT = env.integer("RAG_SMTP_PORT", smtp.PORTS[RAG_SMTP_SECURITY], least=1, most=65535)
EMAIL_USE_TLS, EMAIL_USE_SSL = RAG_SMTP_SECURITY == "starttls", RAG_SMTP_SECURITY == "tls"
EMAIL_HOST_USER, EMAIL_HOST_PASSWORD = smtp.credentials(RAG_SMTP_SECURITY)
EMAIL_TIMEOUT = 20
DEFAULT_FROM_EMAIL = smtp.sender()

RAG_SLACK_BOT_TOKEN = env.token("RAG_SLACK_BOT_TOKEN")
RAG_SLACK_APP_TOKEN = env.token("RAG_SLACK_APP_TOKEN")
RAG_SLACK_API_URL = (env.secure_address("RAG_SLACK_API_URL", "https://slack.com/api") or "https://slack.com/api") + "/"
for _name, _start in (("RAG_SLACK_BOT_TOKEN", "xoxb-"), ("RAG_SLACK_APP_TOKEN", "xapp-")):
    if (RAG_SLACK_BOT_TOKEN or RAG_SLACK_APP_TOKEN) and not env.text(_name).startswith(_start):
        raise env.BadSetting(_name, f"the token that starts with {_start} when the other is set", secret=True)

RAG_BACKUP_DIR = env.folder("RAG_BACKUP_DIR", RAG_DATA_DIR / "backups")
RAG_BACKUP_HOURS = env.integer("RAG_BACKUP_HOURS", 0, least=0, most=8760)  # 0: none is scheduled
RAG_BACKUP_KEEP = env.integer("RAG_BACKUP_KEEP", 7, least=1, most=10000)
RAG_SKIP_UPGRADE_BACKUP = env.flag("RAG_SKIP_UPGRADE_BACKUP")
RAG_LOG_FORMAT = env.choice("RAG_LOG_FORMAT", ("text", "json"))
RAG_LOG_LEVEL = env.choice("RAG_LOG_LEVEL", ("warning", "info"))
RAG_LOG_UNREDACTED = env.flag("RAG_LOG_UNREDACTED")
RAG_METRICS_TOKEN = env.token("RAG_METRICS_TOKEN")

RAG_SESSION_HOURS = env.integer("RAG_SESSION_HOURS", 168, least=1, most=8760)
RAG_LOCKOUT_FAILURES = env.integer("RAG_LOCKOUT_FAILURES", 5, least=1, most=1000)
RAG_LOCKOUT_MINUTES = env.integer("RAG_LOCKOUT_MINUTES", 15, least=1, most=1440)
RAG_TRUSTED_PROXY = env.ip_address("RAG_TRUSTED_PROXY")
RAG_OIDC_ISSUER = env.secure_address("RAG_OIDC_ISSUER", "https://login.example.com/realms/company")
RAG_OIDC_CLIENT_ID = env.text("RAG_OIDC_CLIENT_ID")
RAG_OIDC_CLIENT_SECRET = env.text("RAG_OIDC_CLIENT_SECRET")
RAG_OIDC_NAME = env.text("RAG_OIDC_NAME", "your company account")
RAG_OIDC_SCOPES = env.matching(
    "RAG_OIDC_SCOPES", "openid profile email", r"(\S+ +)*openid( +\S+)*", "scopes between spaces, one of them openid"
)
RAG_OIDC_GROUPS_CLAIM = env.text("RAG_OIDC_GROUPS_CLAIM", "groups")
RAG_OIDC_GROUP_NAMES = env.pairs("RAG_OIDC_GROUP_NAMES", "claimed value=Group here; another=honestrag-editor")
RAG_OIDC_REQUIRED_GROUP = env.text("RAG_OIDC_REQUIRED_GROUP")
RAG_OIDC_INVITED_ONLY = env.flag("RAG_OIDC_INVITED_ONLY")
RAG_OIDC_LAPSE_HOURS = env.integer("RAG_OIDC_LAPSE_HOURS", 168, least=1, most=8760)
if RAG_OIDC_ISSUER and not RAG_OIDC_CLIENT_ID:
    raise env.BadSetting("RAG_OIDC_CLIENT_ID", "the id that the provider gave this site when RAG_OIDC_ISSUER is set")
if RAG_OIDC_CLIENT_ID and not RAG_OIDC_ISSUER:
    raise env.BadSetting("RAG_OIDC_ISSUER", "the provider's address when RAG_OIDC_CLIENT_ID is set")

_external = env.database("DATABASE_URL")
RAG_EMBEDDED_DATABASE = _external is None
_database = _external or EmbeddedPostgres(RAG_DATA_DIR, RAG_CACHE_DIR).django_database()
_options = {"connect_timeout": 10} | _database.get("OPTIONS", {})
DATABASES = {"default": _database | {"CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True, "OPTIONS": _options}}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

DEBUG = False
RAG_SECRET_KEY = sharing.secret_key()
SECRET_KEY = RAG_SECRET_KEY or datadir.secret_key(RAG_DATA_DIR)
_public = urlsplit(RAG_PUBLIC_URL)
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *env.hosts("RAG_ALLOWED_HOSTS")]
if _public.hostname:
    ALLOWED_HOSTS.append(f"[{_public.hostname}]" if ":" in _public.hostname else _public.hostname)
CSRF_TRUSTED_ORIGINS = [RAG_PUBLIC_URL] if RAG_PUBLIC_URL else []
CSRF_FAILURE_VIEW = "accounts.views.csrf_failure"
SESSION_COOKIE_AGE = 3600 * RAG_SESSION_HOURS
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = _public.scheme == "https"
# No HSTS on localhost: a browser would then force HTTPS on all of its other ports too.
if _public.scheme == "https" and not addresses.is_loopback(_public.hostname or ""):
    SECURE_HSTS_SECONDS = 365 * 86400
    SECURE_HSTS_INCLUDE_SUBDOMAINS = True
    SILENCED_SYSTEM_CHECKS = ["security.W021"]  # HSTS preloading binds a whole domain, so it is left to its owner

INSTALLED_APPS = [
    "operations",
    "accounts",
    "documents",
    "retrieval",
    "answering",
    "allauth",
    "allauth.account",
    "allauth.socialaccount",
    "allauth.socialaccount.providers.openid_connect",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.postgres",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django_q",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "rest_framework",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "honestrag_site.middleware.observed",
    "honestrag_site.middleware.private_pages",
    "operations.server.progress.until_the_database_is_open",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "operations.server.admission.Admission",
    "accounts.acting.track",
    "accounts.signin.returning.back_to_the_form",
    "allauth.account.middleware.AccountMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]
ROOT_URLCONF = "honestrag_site.urls"

# The wheel carries templates and static files inside this package; a checkout has them beside it.
_assets = env.PACKAGE if (env.PACKAGE / "templates").exists() else env.PACKAGE.parent
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_assets / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "accounts.branding.context",
                "answering.inbox.listing.in_templates",
                "operations.server.progress.context",
            ]
        },
    }
]
STATIC_URL = "/static/"
STATICFILES_DIRS = [_assets / "static"]
WHITENOISE_USE_FINDERS = True
MEDIA_ROOT = RAG_DATA_DIR / "originals"
FILE_UPLOAD_PERMISSIONS = 0o600
FILE_UPLOAD_DIRECTORY_PERMISSIONS = 0o700
DATA_UPLOAD_MAX_NUMBER_FILES = 1000
RAG_BUCKET = sharing.bucket()
STORAGES = global_settings.STORAGES | {"default": RAG_BUCKET or {"BACKEND": "operations.storage.DurableStorage"}}

AUTH_USER_MODEL = "accounts.User"
AUTHENTICATION_BACKENDS = ["accounts.backends.Backend"]
SOCIALACCOUNT_ADAPTER = "accounts.signin.oidc.Adapter"
SOCIALACCOUNT_PROVIDERS = env.openid_provider(
    RAG_OIDC_ISSUER, RAG_OIDC_CLIENT_ID, RAG_OIDC_CLIENT_SECRET, RAG_OIDC_SCOPES
)
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]
LOGIN_URL = LOGOUT_REDIRECT_URL = "login"
LOGIN_REDIRECT_URL = "ask"
MESSAGE_STORAGE = "django.contrib.messages.storage.session.SessionStorage"  # a cookie would outlast signing out
USE_TZ = True
TIME_ZONE = "UTC"

REST_FRAMEWORK = api_settings.REST_FRAMEWORK
SPECTACULAR_SETTINGS = api_settings.SPECTACULAR_SETTINGS

_longest_task = 2 * RAG_PARSE_SECONDS + 3000  # a last resort: the parser has its own limit, and other steps are short
Q_CLUSTER = {
    "name": "honestrag",
    "orm": "default",
    "workers": 1,  # one copy of the embedder, which uses every core
    "daemonize_workers": False,
    "queue_limit": 1,
    "timeout": _longest_task,
    "retry": 4 * _longest_task,
    "ack_failures": True,  # tries are counted on the document, and the sweeper requeues
    "save_limit": -1,
    "recycle": 100_000,
    "scheduler": False,
    "log_level": "WARNING",
}

LOGGING = logs.configuration(form=RAG_LOG_FORMAT, level=RAG_LOG_LEVEL, redacted=not RAG_LOG_UNREDACTED)
