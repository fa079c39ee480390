"""What a name, such as `DB_PASSWORD` or `apiKey`, says about the value that is given to it."""

import re
from functools import lru_cache
from typing import Literal

# How much evidence the value must add:
# - "certain": none. Any literal is a secret, unless it is a label, a message or a placeholder.
# - "likely": it must not read as words. A `token` is as often a parser's as a credential.
# - "possible": it must be random. Most things that are called `key` are no secret.
Strength = Literal["certain", "likely", "possible"]

# Every name that has a strength holds one of these.
NAME_PARTS = "pass|pw|psw|psk|secret|token|key|salt|pepper|cred|auth"


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_CERTAIN_ENDINGS = ("password", "passwd", "passphrase", "passcode", "secret", "psk", "pswd", "passwort")
_LIKELY_WORDS = word_set("""
    salt pepper credential credentials creds auth authorization passwords secrets token tokens pass pw pwd
""")
# What makes a key or a token a credential.
_PURPOSES = word_set("""
    api access auth secret private signing sign encryption encrypt crypto master jwt hmac aes app application client
    license licence bearer refresh bot admin service subscription consumer shared deploy webhook oauth personal github
    gitlab slack vault telegram discord sonar npm stripe sendgrid mailgun twilio openai aws
""")
# A key for one of these is as often a setting's name: `ACCOUNT_KEY`, `LOGGED_IN_KEY`.
_LIKELY_PURPOSES = word_set("account nonce in login")
_SERVICES = word_set("""
    db database mysql pg postgres sql mongo redis rabbitmq mq mqtt smtp ftp sftp ssh ldap proxy wifi root keystore
    become sudo
""")
# What makes `pass` a password, where it is not a compiler's or a test's.
_ACCOUNTS = _SERVICES | word_set("mail email admin user login auth default store key my")
_QUALIFIERS = {"key": _PURPOSES, "token": _PURPOSES, "pass": _ACCOUNTS, "pw": _ACCOUNTS, "pwd": _ACCOUNTS}
# Endings that leave the meaning of a name as it is, as in `secret_key_base` or `PASSWORD_PROD`.
_VARIANTS = word_set("""
    value val str string text bytes b base hex plain raw default fallback prod production dev staging test local live db
    admin root old new v
""")
# A name with one of these is about a secret, and holds none: `resetPassword`, `ERR_INVALID_TOKEN`.
_ABOUT = word_set("""
    is has use show hide toggle forgot forgotten reset change enter ask prompt need needs require requires no invalid
    wrong incorrect missing bad weak empty expired err error msg message label lbl btn icon on validate update
""")
_LABEL_ENDINGS = word_set("""
    field fields name names label url uri path file filename dir id ids header param type env var arn ref regex re
    pattern format prefix suffix chars characters alphabet charset length algorithm alg method endpoint version column
    template class selector sha digest checksum fingerprint address
""")
# These end as labels do, but may hold the credential itself, as Vault's `secret_id` does.
_LABEL_OR_SECRET = (["secret", "id"], ["auth", "header"], ["authorization", "header"])
_OPEN_KEYS = word_set("""
    public pub trusted publishable primary foreign cache sort partition row storage idempotency translation gpg
""")


def words_of(name: str) -> list[str]:
    """Returns the words of a name in lower case, whichever way it joins them. Digits are left out."""
    return [word.lower() for word in _WORD.findall(name)]


@lru_cache(maxsize=4096)
def strength_of(name: str) -> Strength | None:
    """Returns how sure it is that a value under this name is a secret, or None if nothing suggests one."""
    owner, _, last_part = name.rpartition(".")
    words = words_of(last_part)
    if words in (["key"], ["token"]):  # `api.key`
        words = words_of(owner)[-1:] + words
    while len(words) > 1 and words[-1] in _VARIANTS:
        words.pop()
    if words[-2:] in _LABEL_OR_SECRET:
        return "possible"
    if not words or words[-1] in _LABEL_ENDINGS:
        return None
    strength = _strength_of_ending(words)
    if strength is None:
        return _strength_of_middle(words)
    if strength == "certain" and not _ABOUT.isdisjoint(words):
        return "likely"
    return strength


def is_setting(name: str) -> bool:
    """Whether the name is that of a setting. A bare `password` or `newPassword` is as often a text to translate."""
    words = words_of(name)
    return name.isupper() or "passphrase" in words or not _SERVICES.isdisjoint(words)


def names_an_account(name: str) -> bool:
    """Whether the name says whose password it is. `login_password` may be a setting or a form's field."""
    return not _ACCOUNTS.isdisjoint(words_of(name))


def _strength_of_ending(words: list[str]) -> Strength | None:
    last = words[-1]
    if last.endswith(_CERTAIN_ENDINGS) or words == ["pass"] or last in ("pw", "pwd"):
        return "certain"
    for noun, qualifiers in _QUALIFIERS.items():
        if last.endswith(noun):
            qualifier = last.removesuffix(noun) or "".join(words[-2:-1])  # `apikey`, or `api_key`
            if qualifier in qualifiers:
                return "certain"
    if last in _LIKELY_WORDS or words[-2:] in (["api", "keys"], ["account", "key"]):
        return "likely"
    if last in ("key", "keys") and _OPEN_KEYS.isdisjoint(words):
        if not _LIKELY_PURPOSES.isdisjoint(words[-2:]):
            return "likely"
        return "possible"
    return None


def _strength_of_middle(words: list[str]) -> Strength | None:
    """A name such as `API_KEY_STRIPE` or `password_for_tests` may hold a secret too."""
    for end in range(1, len(words)):
        if _strength_of_ending(words[max(0, end - 2) : end]) in ("certain", "likely"):
            return "possible"
    return None
