"""Tells a secret from the other text that stands under a secret's name: labels, messages, placeholders and paths."""

import re

from quality_studio.source.secret_names import NAME_PARTS, Strength, is_setting, names_an_account, word_set, words_of

_SHORTEST = 3
_LOOKED_AT = 200  # characters of a value, which keeps the patterns below cheap

_INTERPOLATION = re.compile(
    r"(?:\$\{|\{\$|\{env:).*?\}|\{[{%].*?[%}]\}|<[%?].*?[%?]>"
    r"|#?\{(?!noop)[\w.\[\]()'\"!:$> -]*\}|\\\(\w.*?\)"
    r"|(?<![^\s:/=_.,;@'\"-])(?:\$\([a-z./].*?\)|\$(?:[A-Z_]++|(?>[A-Z]?[a-z_]++)(?>[A-Z][a-z]++)*+)[0-9]?(?!\w)"
    r"|\$[0-9](?!\w)|%\w+%|%(?:\(\w+\)|[0-9]\$)?[svqdr](?!\w))"
)
# The value may have been cut at a blank or a quote within the interpolation. Within a word, its end must show that.
_OPENER = r"(?:\$\{|\{\$|\{env:|\{[{%]|<[%?])"
_OPEN_INTERPOLATION = re.compile(
    rf"(?<![^\s:/=_.,;@'\"-])(?:{_OPENER}|\$\([a-z./])|{_OPENER}(?:php|.*[(\[:=-]|.* .*)?\Z"
)
_STAND_IN = re.compile(
    r"[\W_xX]+|<[\w -]+>|<[a-z]+ [a-z]+=.*|#[0-9a-fA-F]{6}|\[[\w -]+\]|@[A-Za-z_.]+@"
    r"|__\w+__|--?[a-z][a-z-]*=?|(?:\\(?:[nrt0]|[xu][0-9a-f]+))+"
    r"|(?i:true|false|yes|no|on|off|null|none|nil|undefined|function|object|number|boolean|hashed|encrypted"
    r"|required|optional|string|str|text|redacted|include"
    r"|omit|same-origin|inherit"
    r"|read|write|bearer|basic|utf-?8|ascii|n/a|(?:your|insert|enter)[ _-][a-z _-]*|[a-z_-]+[_-]here)"
)
_LOCATION = re.compile(
    r"[a-z][a-z0-9+]*://.*|(?:~|\.{1,2})?/[a-z.:][a-z0-9_.:/-]*|[A-Z]:\\.*|arn:aws.*|urn:.*|projects/.*"
    r"|[\w./-]+\.(?:pem|key|crt|json|txt|html?|ya?ml|jks|p12|php|js|ts|py)|[#.][a-z][a-zA-Z_-]*|[a-z]+\[[a-z_]+.*\]"
)
# A regular expression, or the rules of a form's field
_RULE = re.compile(
    r"\^.*[\[\\.].*\$|.*(?:\(\?[:=!P]|\[(?:a-z|A-Z|0-9)|\\[wds][+*{]).*|(?:required|nullable|sometimes)[|,].*"
    r"|(?:[a-z_]+(?::[0-9,]+)?\|)*(?:required|nullable|confirmed|string\??|(?:min|max):[0-9]+)(?:\|.*)?"
)
_PLAIN_NAME = re.compile(r"[:@]?[A-Za-z_][A-Za-z_ .:/-]*|[a-z_]*password[12]")
_CONSTANT_NAME = re.compile(r"[A-Z]+[0-9]?(?:_[A-Z]+[0-9]?)+|[a-z_]+(?:\.[A-Za-z_]+){2,}")
_LABEL_WORDS = word_set("""
    password passwd pwd pass secret token key api x auth access client user new old current confirm confirmation hash
    field input label id j
""")
_MESSAGE_WORDS = word_set("not must should your please invalid required missing enter too")
_WORDS_FOR_A_SECRET = word_set("password passwords passwort passe passphrase secret token key")
_LINKING_WORDS = word_set("the to of for be or and with")
_PROSE_WORD = re.compile(r"\W*(?:[^\W\d]+(?:\W{1,2}[^\W\d]+)*|[0-9]{1,3})?\W*")
# Words with at most a short number, such as `sha256`, `X-Amz-Date` or `oauth2Client`
_READABLE = re.compile(
    r"(?:(?>[A-Z]?[a-z]{2,14}(?![a-z])|[A-Z]{2,}(?![a-z])|(?<![A-Za-z0-9])[A-Za-z](?![A-Za-z]))"
    r"(?:[0-9](?![0-9a-z]))?|[_.:/ -])++"
    r"|(?i:(?:sha|aes|[hrep]s|base|u?int|float|utf|md|x|ed)-?[0-9]+)"
)
_URL_OR_CLASS = re.compile(r"^\w+://|a-z|A-Z|0-9")
_DIGIT = re.compile(r"[0-9]")
_LETTER = re.compile(r"[^\W\d_]")
_LETTER_OR_DIGIT_RUN = re.compile(r"[A-Z]?[a-z]+|[A-Z]+|[0-9]+")


def is_secret(value: str, name: str, strength: Strength) -> bool:
    """Whether a literal value is a secret, given the name that it stands under and what that name suggests."""
    if value.startswith("-----") or "PRIVATE KEY-----" in value:  # it is masked between its markers
        return False
    value = value[:_LOOKED_AT].strip()
    if _is_generated(value):
        return True
    if len(value) < _SHORTEST or _STAND_IN.fullmatch(value) or _LOCATION.fullmatch(value) or _RULE.fullmatch(value):
        return False
    if _is_template(value) or _is_label(value, name) or _is_message(value, name):
        return False
    if strength == "certain":
        return True
    if strength == "likely":
        return is_unreadable(value) or is_scrambled(value)
    return " " not in value and _is_noise(value)


def is_unreadable(value: str) -> bool:
    """Whether the value is one word with letters that a programmer would not choose as a name."""
    if len(value) < 6 or " " in value or _READABLE.fullmatch(value):
        return False
    return bool(_DIGIT.search(value) and _LETTER.search(value)) or is_random(value)


def is_random(value: str) -> bool:
    """Whether the value is long, and changes between letters, digits and cases far more often than words do."""
    if len(value) < 16 or _READABLE.fullmatch(value):
        return False
    if re.fullmatch(r"[0-9a-fA-F-]+", value):
        return True
    return _has_short_runs(value, at_least=6, mean_below=3.3)


def is_scrambled(value: str) -> bool:
    """Whether the value mixes digits and both cases so finely that even a short one is no name."""
    if value in (value.lower(), value.upper()) or not _DIGIT.search(value) or _has_many_blanks(value):
        return False
    return _has_short_runs(value, at_least=6, mean_below=2.2)


def _is_noise(value: str) -> bool:
    return is_random(value) or is_scrambled(value)


def _has_short_runs(value: str, *, at_least: int, mean_below: float) -> bool:
    runs = _LETTER_OR_DIGIT_RUN.findall(value)
    return len(runs) >= at_least and len("".join(runs)) / len(runs) < mean_below


def _has_many_blanks(value: str) -> bool:
    return value.count(" ") > len(value) / 6


def _is_generated(value: str) -> bool:
    """Whether the value is noise with symbols, as WordPress makes it. That holds blanks and `${` by chance."""
    if len(set(value)) < 24 or _has_many_blanks(value) or _URL_OR_CLASS.search(value):
        return False
    return _has_short_runs(value, at_least=12, mean_below=2.2)


def _is_template(value: str) -> bool:
    """A generated password may hold `$x`, `{a}` or `<?` by chance, so what is left of it decides."""
    rest = _INTERPOLATION.sub("", value)
    if _is_noise(rest):
        return False
    return rest != value or _OPEN_INTERPOLATION.search(value) is not None


def _is_label(value: str, name: str) -> bool:
    """Whether the value names the secret, as a form's field, a header or an environment variable does."""
    if not re.search(NAME_PARTS, value.lower()):
        return False
    if _CONSTANT_NAME.fullmatch(value):
        return True
    if not _PLAIN_NAME.fullmatch(value):
        return False
    name_words = words_of(name.rpartition(".")[2])
    value_words = words_of(value)
    if len(name_words) > 1 and "".join(value_words) == "".join(name_words):
        return True
    if value_words == ["secret"] and name_words[-1:] != ["secret"]:  # a poor password, but a common one
        return False
    return _LABEL_WORDS.union(name_words).issuperset(value_words)


def _is_message(value: str, name: str) -> bool:
    """Whether the value is text for a person. A few plain words may be a passphrase."""
    words = value.split()
    is_mostly_ascii = len(value.encode("ascii", "ignore")) >= len(value) / 2
    if not is_mostly_ascii:
        return len(words) > 1 or not _DIGIT.search(value)
    if len(words) == 1:
        return value.endswith(":") and value[:-1].isalpha()
    if not all(len(word) < 40 and _PROSE_WORD.fullmatch(word) for word in words):
        return False
    lowered_words = words_of(value)
    has_message_word = not _MESSAGE_WORDS.isdisjoint(lowered_words)
    if is_setting(name) and _WORDS_FOR_A_SECRET.isdisjoint(lowered_words):
        return has_message_word and value[0].isupper()
    if has_message_word:
        return True
    if names_an_account(name) and not re.search(NAME_PARTS, value.lower()):
        return value[0].isupper() and value[-1] in ".:?"
    return value[0].isupper() or value[-1] in ".:?!" or not _LINKING_WORDS.isdisjoint(lowered_words)
