import base64
import random
import string
import textwrap

import pytest

from quality_studio.source.secrets import blank, is_secret_file, mask

BEGIN, END = (f"-----{word} RSA PRIVATE KEY-----" for word in ("BEGIN", "END"))


def noise(length, alphabet=string.ascii_letters + string.digits):
    return "".join(random.Random(length).choices(alphabet, k=length))


TOKENS = [
    "ghp_" + noise(36),
    "github_pat_" + noise(82),
    "glpat-" + noise(20),
    "AKIA" + noise(16, string.ascii_uppercase),
    "xoxb-" + "1234567890-" + noise(24),
    "sk_live_" + noise(24),
    "sk-" + noise(48),
    "sk-ant-" + "api03-" + noise(95),
    "AIza" + noise(35),
    "npm_" + noise(36),
    "pypi-" + "AgEI" + noise(80),
    "hf_" + noise(34),
    "SG." + noise(22) + "." + noise(43),
    "eyJ" + noise(20) + ".eyJ" + noise(40) + "." + noise(43),
]


@pytest.mark.parametrize("token", TOKENS, ids=range(len(TOKENS)))
def test_token_is_blanked_in_place(token):
    for frame in ("{}", 'größe = "😀\udcff{}"\r\nnext()', r"'a\n{}'", "?t%3D{}&", "TOKEN_{}"):
        assert mask(frame.format(token)) == frame.format(blank(token))


@pytest.mark.parametrize(
    ("frame", "secret"),
    [
        ("aws_secret_access_key = {}\n", noise(39) + "/"),
        ('const secretAccessKey: string =\n  "{}";', noise(40)),
        ('os.environ["AWS_SECRET_ACCESS_KEY"] = "{}"', noise(40)),
        ("AccountName=a;AccountKey={};", noise(86) + "=="),
        ("postgres://admin:{}@db/x", "p@ss:w0rd!"),
        ("redis://:{}@[::1]", "hunter2"),
    ],
    ids=range(6),
)
def test_secret_is_known_by_its_neighbours(frame, secret):
    assert mask(frame.format(secret)) == frame.format(blank(secret))


@pytest.mark.parametrize("end", [END, ""])
@pytest.mark.parametrize(
    "joint", ["\n", "\r\n    ", r"\n", r"\\r\\n", '\\n" +\n  "', '");\n  key.append("', "\n# ", "',\n'", "\n * "]
)
def test_key_body_is_blanked_however_it_is_spelled(joint, end):
    chance = random.Random(1)
    for _ in range(40):
        lines = textwrap.wrap(base64.b64encode(chance.randbytes(chance.randrange(100, 300))).decode(), 64)
        head, tail = BEGIN + joint, f"{joint}{end}\nreturn run(user_input)\n"
        masked = mask(head + joint.join(lines) + tail)
        assert masked.startswith(head) and masked.endswith(tail)
        assert not [line for line in lines if len(line) > 8 and line in masked]


def test_armor_headers_and_missing_markers():
    lines = [noise(64), noise(63) + "+", "abc=", "=Ab3d"]
    frame = "-----BEGIN PGP " + "PRIVATE KEY BLOCK-----\nVersion: GnuPG v2\n\n{}\n-----END PGP PRIVATE KEY BLOCK-----"
    assert mask(frame.format("\n".join(lines))) == frame.format(blank("\n".join(lines)))
    bare = "MIIEvQIBA" + "DANBgkq" + noise(200)
    assert mask(f'key = "{bare}";') == f'key = "{blank(bare)}";'


@pytest.mark.parametrize(
    "code",
    [
        f'if pem.startswith("{BEGIN}"):\n    extractPrivateKeyFromPemEncodedStringValue(eval(x))\nend = "{END}"',
        f"# {BEGIN}\nos.system(command)\nreturn\nPKCS8EncodedKeySpec spec = getRSAPrivateKeyFromPEM(x)\n# {END}",
        f'pem = "{BEGIN}\\n" + body + "\\n{END}"',
        'f"postgres://{user}:{password}@{host}" "a://u:$PASS@h" "a://%s:%s@h" "http://h:80?to=a@b.c"',
        "task-" + "a" * 40 + " secret_key = settings.SECRET_KEY; hf_hub_download(); npm_config_registry",
    ],
    ids=range(5),
)
def test_code_stays_readable(code):
    assert mask(code) == code


def test_any_mix_keeps_its_shape_and_is_masked_once():
    chance = random.Random(2)
    parts = [*TOKENS, BEGIN, END, noise(64), "\n", "\r\n", " ", '"', r"\n", "é", "://u:", "@h", "secret_key=", "ab=="]
    for _ in range(1000):
        text = chance.choice(" \n").join(chance.choices(parts, k=8))
        masked = mask(text)
        assert [len(line) for line in masked.split("\n")] == [len(line) for line in text.split("\n")]
        assert not [token for token in TOKENS if token in masked]
        assert mask(masked) == masked


def test_blank():
    assert blank("abc\r\n\n0123456789") == "[MA\r\n\n[MASKED]**"


def test_secret_files():
    secret = ".env a/.ENV.Local prod.env .envrc tls.KEY .ssh/id_ed25519 .aws/credentials secrets.prod.yaml x.tfvars"
    source = "env.py keys.go credentials.ts secrets.py id_rsa.go .env/main.py vite.env.d.ts"
    assert [path for path in f"{secret} {source}".split() if is_secret_file(path)] == secret.split()
