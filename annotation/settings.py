"""Django's settings, derived from the few variables in docs/running.md."""

import os
from datetime import timedelta
from urllib.parse import urlsplit

from annotation import conf, databases, logs
from annotation.errors import UserError


def _listed(variable: str) -> list[str]:
    return [entry.rstrip("/") for entry in os.environ.get(variable, "").replace(",", " ").split()]


HOME = conf.home()
SECRET_KEY = conf.secret_key()
DATABASES = {"default": databases.connection_settings(HOME)}
REDIS_URL = os.environ.get("REDIS_URL", "").strip()
if REDIS_URL and not REDIS_URL.startswith(("redis://", "rediss://", "redis+socket://")):
    raise UserError("REDIS_URL must look like redis://host:6379/0. Unset it for the embedded worker.")
# What a judge started from the console or the API may use. Each server is sent its provider's key.
JUDGE_URLS = _listed("BLINDPANEL_JUDGE_URLS")
ANTHROPIC_URLS = _listed("BLINDPANEL_ANTHROPIC_URLS")
HF_MODELS = [name.removeprefix("hf/") for name in _listed("BLINDPANEL_HF_MODELS")]

_public = urlsplit(conf.configured_url())
_https = _public.scheme == "https"
# A proxy may send any Host header. Its one use is to show a signed-in researcher the raters' link,
# when BLINDPANEL_URL is unset.
ALLOWED_HOSTS = ["*"]
FORCE_SCRIPT_NAME = _public.path or None
_host = _public.netloc.lower().removesuffix(":443" if _https else ":80")  # as browsers write it
CSRF_TRUSTED_ORIGINS = [f"{_public.scheme}://{_host}"] if _host else []
CSRF_COOKIE_SECURE = SESSION_COOKIE_SECURE = _https
CSRF_COOKIE_PATH = SESSION_COOKIE_PATH = f"{_public.path}/"
CSRF_COOKIE_HTTPONLY = True
CSRF_FAILURE_VIEW = "annotation.web.problems.csrf_failure"
SECURE_SSL_REDIRECT = _https  # of what web/https.py knows to be plain HTTP
SECURE_SSL_HOST = _host or None
SECURE_REDIRECT_EXEMPT = [r"(^|/)(healthz|readyz|metrics)$"]
SECURE_HSTS_SECONDS, SECURE_HSTS_INCLUDE_SUBDOMAINS, SECURE_HSTS_PRELOAD = conf.hsts() if _https else conf.Hsts(0)
SECURE_REFERRER_POLICY = "same-origin"  # a rater's address holds their platform id
X_FRAME_OPTIONS = "DENY"
SILENCED_SYSTEM_CHECKS = [
    "axes.W006",  # asks to count failed sign-ins by address
    # These ask to force HTTPS on every subdomain, and for good. Only the domain's owner can, by BLINDPANEL_HSTS.
    *([] if SECURE_HSTS_INCLUDE_SUBDOMAINS else ["security.W005"]),
    *([] if SECURE_HSTS_PRELOAD else ["security.W021"]),
]

AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "django.contrib.auth.backends.ModelBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": "django.contrib.auth.password_validation.UserAttributeSimilarityValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
    {"NAME": "django.contrib.auth.password_validation.NumericPasswordValidator"},
]
# Failures are counted by name alone: behind a proxy everyone has one address.
AXES_LOCKOUT_PARAMETERS = ["username"]
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_RESET_ON_SUCCESS = True
AXES_LOCKOUT_CALLABLE = "annotation.web.console.signing.locked_out"
AXES_SENSITIVE_PARAMETERS = ["new_password", "again", "csrfmiddlewaretoken"]  # it stores a failed form's other fields
AXES_DISABLE_ACCESS_LOG = True
AXES_ENABLE_ADMIN = False
AXES_VERBOSE = False

INSTALLED_APPS = [
    "annotation",
    "axes",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "drf_spectacular",
]
MIDDLEWARE = [
    *(["annotation.web.https.behind_tls"] if _https else []),
    "django.middleware.security.SecurityMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "annotation.web.observing.observed",
    "annotation.web.middleware.private_pages",
    "annotation.web.rate_limits.limited_rate",
    "annotation.web.middleware.bounded_uploads",
    "annotation.web.outage.keeping_answers",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "axes.middleware.AxesMiddleware",
]
MESSAGE_STORAGE = "django.contrib.messages.storage.session.SessionStorage"
ROOT_URLCONF = "annotation.web.urls"
WSGI_APPLICATION = "annotation.web.wsgi.application"
TEMPLATES = [{"BACKEND": "django.template.backends.django.DjangoTemplates", "APP_DIRS": True}]
STATIC_URL = f"{_public.path}/static/"
WHITENOISE_USE_FINDERS = True  # served from the package, so there is nothing to collect

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["annotation.rest.tokens.TokenAuthentication"],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_PARSER_CLASSES": [],  # rest/parsing.py reads a body, once the caller's role is known
    "DEFAULT_SCHEMA_CLASS": "annotation.rest.schema.Declared",
    "EXCEPTION_HANDLER": "annotation.rest.errors.error_reply",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Blindpanel API",
    "DESCRIPTION": "Launch studies, follow them, start judges, and fetch reports and ratings.",
    "VERSION": "1",
    "OAS_VERSION": "3.1.0",  # whose schemas are JSON Schema, as pydantic's are
    "POSTPROCESSING_HOOKS": [],
    "SORT_OPERATIONS": False,
    "SORT_OPERATION_PARAMETERS": False,
}

DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
USE_I18N = False
TIME_ZONE = "UTC"
LOGGING = logs.configuration()
