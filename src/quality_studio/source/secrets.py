"""Keeps secrets out of everything that is sent, stored or shown."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

import re2  # type: ignore[import-untyped]

from quality_studio.source.private_keys import KEY_START, key_spans

_TOKENS = (
    r"gh[pousr]_[A-Za-z0-9]{30,}",  # GitHub
    r"github_pat_\w{40,}",
    r"gl(?:pat|dt|rt|ptt|ft|cbt|oas|soat|imt|agent)-[\w-]{20,}(?:\.[0-9a-z]{2}\.[0-9a-z]{9})?",  # GitLab
    r"(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}\b",  # AWS
    r"ABSK[A-Za-z0-9+/]{100,}=*",
    r"(?:xox[abeoprs]|xapp)-[0-9]+-[A-Za-z0-9-]{10,}",  # Slack
    r"[sr]k_(?:live|test|prod)_[A-Za-z0-9]{16,}",  # Stripe
    r"whsec_[A-Za-z0-9+/]{24,}=*",
    r"sk-(?:proj|svcacct|admin|ant|or-v1)-[\w-]{20,}",  # OpenAI, Anthropic, OpenRouter
    r"sk-[A-Za-z0-9]{32,}",
    r"AIza[\w-]{35,}",  # Google
    r"GOCSPX-[\w-]{24,}",
    r"ya29\.[\w.-]{30,}",
    r"npm_[A-Za-z0-9]{36,}",
    r"pypi-Ag[\w-]{48,}",
    r"(?:hf|api_org)_[A-Za-z0-9]{34,}",  # Hugging Face
    r"SG\.[\w-]{20,}\.[\w-]{40,}",  # SendGrid
    r"eyJ[\w-]{10,}={0,2}\.eyJ[\w-]{4,}={0,2}\.[\w-]{10,}",  # JSON Web Token
    r"do[por]_v1_[a-f0-9]{64}",  # DigitalOcean
    r"dckr_[po]at_[\w-]{24,}",  # Docker
    r"shp(?:at|ca|pa|ss)_[a-fA-F0-9]{32}",  # Shopify
    r"sq0(?:atp|csp)-[\w-]{22,}",  # Square
    r"hv[sb]\.[A-Z0-9][\w-]{60,}",  # Vault
    r"dapi[a-f0-9]{32}",  # Databricks
    r"gsk_[A-Za-z0-9]{48,}",  # Groq
    r"(?:xai|pplx)-[A-Za-z0-9]{48,}",  # xAI, Perplexity
    r"lin_api_[A-Za-z0-9]{40}",  # Linear
    r"glsa_[A-Za-z0-9]{32}_[a-f0-9]{8}",  # Grafana
    r"sntry[su]_[\w+/=]{60,}",  # Sentry
    r"(?:sbp|rubygems)_[a-f0-9]{40,}",  # Supabase, RubyGems
    r"ATATT3[\w=-]{100,}",  # Atlassian
    r"SK[a-f0-9]{32}\b",  # Twilio
    r"AGE-SECRET-KEY-1[A-Z0-9]{58}",
    r"LS0tLS1CRUdJTiB(?:QUklWQVRF|SU0EgUFJJ|FQyBQUklW|PUEVOU1NI)[A-Za-z0-9+/]{40,}=*",  # A PEM key, encoded once more
)
_BOUNDARY = r"(?:\b|_|\\[nrt]|%[0-9A-F]{2})"
_ASSIGNED = r"""["'\]\\]{0,3}(?:\s{0,40}:\s?\w{1,8})?[\s:=>,("'`\\]{1,80}"""

# The one group of each pattern is the secret.
_SHAPES = (
    rf"{_BOUNDARY}((?:{'|'.join(_TOKENS)})\w*)",
    rf"(?i:secret[_.-]?(?:access[_.-]?)?key|aws[_.-]?secret){_ASSIGNED}([A-Za-z0-9+/]{{40,}})(?:[^\w(.]|$)",
    rf"(?i:aws[_.-]?session[_.-]?token){_ASSIGNED}([A-Za-z0-9+/]{{100,}}=*)",
    rf"(?i:account_?key|sharedaccesskey){_ASSIGNED}([A-Za-z0-9+/]{{43,}}=+)",  # Azure
    r"hooks\.slack\.com/(?:services|workflows|triggers)/([A-Za-z0-9/]{30,})",
    r"discord(?:app)?\.com/api/webhooks/[0-9]+/([\w-]{60,})",
    r"(?:\b|bot)[0-9]{8,10}:(AA[\w-]{33,})",  # Telegram
    r"""://[^\s/:"'`<>]*:([^\s/"'`<>{}\\]+)@[\w\[${%"'`]""",  # The password of a URL
)
_PRIVATE_KEY_SHAPE = len(_SHAPES)  # `_all_shapes` has the start of a key after the others
# A variable, a format field or a port where a password could stand: the reviewer needs to see those.
_PLACEHOLDER = re.compile(
    r"\$[A-Za-z_]+[0-9]?|\$[0-9]|\$\(.*\)|%(?:\(\w+\))?[sv]|%\w+%|\[.*\]|\(.*\)|[0-9]+[?#,;].*|[*.x]+"
    r"|(?:your_?|my_?)?(?:pass(?:word|wd)?|pwd?|secret|token)",
    re.IGNORECASE,
)

_SECRET_NAMES = frozenset(
    """.envrc .flaskenv .netrc _netrc .npmrc .pypirc .pgpass .htpasswd .git-credentials .dockercfg .s3cfg .boto .my.cnf
    .vault-token .vault_pass .secrets .dev.vars credentials kubeconfig secring.gpg""".split()  # noqa: SIM905
)
_SECRET_ENDINGS = (
    ".env", ".pem", ".key", ".p8", ".p12", ".pfx", ".ppk", ".jks", ".keystore", ".kdbx", ".keytab", ".snk",
    ".tfvars", ".tfvars.json", ".tfstate", ".tfstate.backup", ".ovpn", ".kubeconfig", ".publishsettings",
)  # fmt: skip
_SECRET_STARTS = (".env.", ".env-", ".env_", ".envrc.")
_SECRET_FILE = re.compile(
    r"id_(?:rsa|dsa|ecdsa|ed25519)[\w-]*(?:\.(?:bak|old|txt))?"
    r"|\.?(?:credentials|secrets?|client_secret|service[_-]?account)(?:[._-].*)?"
    r"\.(?:json|ya?ml|toml|ini|xml|csv|txt|properties|conf|cfg|enc)"
    r"|.*\.env\.(?:local|dev|development|prod|production|staging|test|bak)"
)


def mask(text: str) -> str:
    """Blanks well-known token shapes and private keys. Lines and columns stay as they are.

    Mask a whole file before cutting or diffing it: a line from the middle of a key cannot be recognised.
    """
    data = text.encode("ascii", "replace")  # One byte per character, so that offsets agree.
    shapes = _all_shapes().Match(data)
    if not shapes:
        return text
    pieces = []
    position = 0
    for start, end in _merged(sorted(_secret_spans(text, data, shapes))):
        pieces.append(text[position:start])
        pieces.append(blank(text[start:end]))
        position = end
    pieces.append(text[position:])
    return "".join(pieces)


def blank(secret: str) -> str:
    """Returns a stand-in with the secret's length and line ends."""
    return re.sub(r"[^\r\n]+", _blank_line, secret)


def _blank_line(line: re.Match[str]) -> str:
    length = len(line[0])
    return "[MASKED]"[:length].ljust(length, "*")


def is_secret_file(path: str) -> bool:
    name = path.rpartition("/")[2].lower()
    return (
        name in _SECRET_NAMES
        or name.endswith(_SECRET_ENDINGS)
        or name.startswith(_SECRET_STARTS)
        or _SECRET_FILE.fullmatch(name) is not None
    )


def _secret_spans(text: str, data: bytes, shapes: list[int]) -> Iterator[tuple[int, int]]:
    for index in shapes:
        if index == _PRIVATE_KEY_SHAPE:
            yield from key_spans(text)
            continue
        for match in re2.finditer(_SHAPES[index].encode(), data):
            start, end = match.span(1)
            if not _PLACEHOLDER.fullmatch(text, start, end):
                yield start, end


def _merged(spans: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """Joins the sorted spans where they touch or overlap."""
    merged = spans[:1]
    for start, end in spans[1:]:
        last_start, last_end = merged[-1]
        if start <= last_end:
            merged[-1] = (last_start, max(end, last_end))
        else:
            merged.append((start, end))
    return merged


@cache
def _all_shapes() -> Any:
    """Returns a matcher that tells in one linear pass which shapes occur at all. In most files none does."""
    shapes = re2.Set.SearchSet()
    for pattern in (*_SHAPES, KEY_START):
        shapes.Add(pattern.encode())
    shapes.Compile()
    return shapes
