"""Keeps secrets out of everything that is sent, stored or shown."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

import re2  # type: ignore[import-untyped]

from quality_studio.source.kubernetes_secrets import kubernetes_spans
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
# A password may hold the other quote once. Two of them leave an outer string and enter it again.
# So does one in first place, unless a word follows it.
_IN_SINGLE_QUOTES = r"""([^'"\n]+(?:"[^'"\n]*)?|"\w[^'"\n]*)"""
_IN_DOUBLE_QUOTES = r"""([^'"\n]+(?:'[^'"\n]*)?|'\w[^'"\n]*)"""
_SINGLE_QUOTED = f"'{_IN_SINGLE_QUOTES}'"
_QUOTED = f'(?:{_SINGLE_QUOTED}|"{_IN_DOUBLE_QUOTES}")'
_ARGUMENT = rf"""(?:{_QUOTED}|([^\s"'`;|&\\-][^\s"'`;|&\\]*))"""
_URL_PASSWORD = r"""://[^\s/:"'`<>]*:([^\s/"'`<>{}\\]+)@[\w\[${%"'`]"""

# The one group of each pattern that takes part in a match is the secret.
_SHAPES = (
    rf"{_BOUNDARY}((?:{'|'.join(_TOKENS)})\w*)",
    rf"(?i:secret[_.-]?(?:access[_.-]?)?key|aws[_.-]?secret){_ASSIGNED}([A-Za-z0-9+/]{{40,}})(?:[^\w(.]|$)",
    rf"(?i:aws[_.-]?session[_.-]?token){_ASSIGNED}([A-Za-z0-9+/]{{100,}}=*)",
    rf"(?i:account_?key|sharedaccesskey){_ASSIGNED}([A-Za-z0-9+/]{{43,}}=+)",  # Azure
    r"hooks\.slack\.com/(?:services|workflows|triggers)/([A-Za-z0-9/]{30,})",
    r"discord(?:app)?\.com/api/webhooks/[0-9]+/([\w-]{60,})",
    r"(?:\b|bot)[0-9]{8,10}:(AA[\w-]{33,})",  # Telegram
    _URL_PASSWORD,
    r"https?://([A-Za-z0-9_-]{24,})(?::(?:x-oauth-basic)?)?@\w",  # A token as the user of a URL
    r"""[\w}]:([^\s"'`{}]+)@(?:(?:tcp[46]?|unix)\(|/\w)""",  # Go's MySQL driver
    r"""(?:jdbc:oracle:\w+:|\bsqlplus +(?:-\w+ +)*)\w+/([^\s"'`@{}]+)@""",
    r"""(?:["'`]|[:=] ?)(?:Bearer|Basic|Token) +"""
    r"""([\w.~+/-]*[0-9][\w.~+/=-]{4,}|[\w.~+/-]{7,}[0-9=]=?|[\w+/]{20,})(?:["'`\\\r\n]|$)""",
    r"""(?i:authorization)["'\]]{0,2} ?[:=,]>? ?["']?(?:Bearer|Basic|Token) ([\w.~+/=-]{10,})["']""",
    rf"\bIDENTIFIED\s+(?:WITH\s+\w+\s+)?BY\s+(?:PASSWORD\s+)?{_QUOTED}",
    rf"(?i:\bidentified (?:with \w+ )?by |\bset password for \S+ ?= ?(?:password\()?){_SINGLE_QUOTED}",
    r"\bIDENTIFIED BY ([\w#$]+)(?:;| DEFAULT| ACCOUNT|\r?\n|$)",
    rf"\b(?:mysql\w*|mariadb[\w-]*) (?:[^\n|;&]* )?-p{_ARGUMENT}",
    rf"\b(?:sshpass|(?:docker|podman|az|oc|cf) login|mongo(?:sh|dump|restore)?) (?:[^\n|;&]*? )??-p ?{_ARGUMENT}",
    rf"\b(?:redis-cli (?:[^\n|;&]* )?-a|(?:sqlcmd|bcp) (?:[^\n|;&]* )?-P) {_ARGUMENT}",
    rf"\s-(?:store|key)pass {_ARGUMENT}",  # keytool
    r"""\bcurl\b(?:[^\n]|\\\r?\n)*? (?:-u ?|--user[ =])"""
    rf"""(?:'[^\s:"']*:{_IN_SINGLE_QUOTES}'|"[^\s:"']*:{_IN_DOUBLE_QUOTES}"|["']?[^\s:"']*:([^\s"'`]+))""",
    r"""\becho +["']?\w+:([^\s"'|][^\n"'|]*?)["']? *\| *(?:sudo +)?chpasswd""",
    rf"ConvertTo-SecureString +(?:-String +)?{_QUOTED}",
    r"[?&;]sig=([\w%+/]{40,}=*)",  # A shared access signature of Azure
)
# The private members of a JSON Web Key. Names this short count only in a text that has a key type.
_JWK_MEMBER = r"""\b(?:d|p|q|dp|dq|qi|k)\\?["']?\s{0,4}(?::|=>?)\s{0,40}\\?["']([\w-]{20,})\\?["']"""
_PRIVATE_KEY_SHAPE = len(_SHAPES)  # `_all_shapes` has the start of a key after the others
# A variable or a format field where a password could stand: the reviewer needs to see those.
_PLACEHOLDER = re.compile(
    r"\$[A-Za-z_]+[0-9]?|\$[0-9]|[$#]?\{.*|<.*>|\s*[+.|] ?[\w$].*[+.|]\s*|\?|"
    r"\$\(.*\)|`.*`|%(?:\(\w+\))?[sv]|%\w+%|\[.*\]|\(.*\)|[*.x]+"
    r"|(?:your_?|my_?)?(?:pass(?:word|wd)?|pwd?|secret|token)",
    re.IGNORECASE,
)
_PORT_AND_PARAMETERS = re.compile(r"[0-9]+[?#,;].*=")  # as in `http://host:80?to=ann@example.com`

_SECRET_NAMES = frozenset(
    """.envrc .flaskenv .netrc _netrc .npmrc .pypirc .pgpass .htpasswd .git-credentials .dockercfg .s3cfg .boto .my.cnf
    .vault-token .vault_pass .secrets .dev.vars credentials kubeconfig secring.gpg .terraformrc terraform.rc .yarnrc.yml
    .dockerconfigjson .mylogin.cnf .pg_service.conf .vault_password .authinfo auth.json local.settings.json""".split()  # noqa: SIM905
)
_SECRET_ENDINGS = (
    ".env", ".pem", ".key", ".p8", ".p12", ".pfx", ".ppk", ".jks", ".keystore", ".kdbx", ".keytab", ".snk",
    ".tfvars", ".tfvars.json", ".tfstate", ".tfstate.backup", ".ovpn", ".kubeconfig", ".publishsettings",
    ".jwk", ".jwks", ".jwk.json", "jwks.json", ".pk8", ".pkcs8", ".pkcs12", ".jceks", ".bks", ".pvk", ".gpg", ".pgp",
)  # fmt: skip
_SECRET_STARTS = (".env.", ".env-", ".env_", ".envrc.")
_SECRET_FILE = re.compile(
    r"id_(?:rsa|dsa|ecdsa|ed25519)[\w-]*(?:\.(?:bak|old|txt))?"
    r"|\.?(?:credentials|secrets?|client_secret|service[_-]?account)(?:[._-].*)?"
    r"\.(?:json|ya?ml|toml|ini|xml|csv|txt|properties|conf|cfg|enc)"
    r"|(?:.*[._-])?(?:service[_-]?account(?:[_-]?key)?|firebase-adminsdk.*)\.json|kubeconfig(?:[._-].*)?\.ya?ml"
    r"|.*\.env\.(?:local|dev|development|prod|production|staging|test|bak)"
)


def mask(text: str, known: Iterable[str] = ()) -> str:
    """Blanks tokens, private keys, and values that a name or a connection string shows to be secret.

    Lines and columns stay as they are. Mask a whole file before cutting or diffing it: a line from the middle of a key
    cannot be recognised. The `known` secrets are blanked too, wherever they stand.
    """
    spans = _secret_spans(text)
    for secret in filter(None, known):
        start = text.find(secret)
        while start >= 0:
            spans.append((start, start + len(secret)))
            start = text.find(secret, start + len(secret))
    return _blanked(text, spans)


def secrets_in(text: str) -> set[str]:
    """Returns the pieces of a text that `mask` hides."""
    pieces = {text[start:end] for start, end in _secret_spans(text)}
    return {piece for piece in pieces if piece != blank(piece)}


def _secret_spans(text: str) -> list[tuple[int, int]]:
    from quality_studio.source.named_secrets import named_spans  # `quality status` masks nothing, and spares the import

    spans = list(_shaped_spans(text))
    without_shapes = _blanked(text, spans)
    spans += named_spans(without_shapes, _one_byte_each(without_shapes))
    return spans


def _one_byte_each(text: str) -> bytes:
    """Returns the text for RE2, so that its offsets are those of the characters."""
    return text.encode("ascii", "replace")


def _blanked(text: str, spans: Iterable[tuple[int, int]]) -> str:
    pieces = []
    position = 0
    for start, end in _merged(sorted(spans)):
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


def _shaped_spans(text: str) -> Iterator[tuple[int, int]]:
    data = _one_byte_each(text)
    for index in _all_shapes().Match(data) or ():
        if index == _PRIVATE_KEY_SHAPE:
            yield from key_spans(text)
        else:
            yield from _spans_of(_SHAPES[index], text, data)
    yield from kubernetes_spans(text)
    if "kty" in text:
        yield from _spans_of(_JWK_MEMBER, text, data)


def _spans_of(pattern: str, text: str, data: bytes) -> Iterator[tuple[int, int]]:
    for match in re2.finditer(pattern.encode(), data):
        start, end = match.span(match.lastindex)
        is_port = pattern == _URL_PASSWORD and _PORT_AND_PARAMETERS.match(text, start, end)
        if not is_port and not _PLACEHOLDER.fullmatch(text, start, end):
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
