"""Secrets as they stand in ordinary source. The part between « and » is the secret. All of them are made up."""

ORDINARY = [
    # Python
    "SECRET_KEY = '«django-insecure-7x!k2@m#q9(z$w^4&r*t)y_u+i=o-p0a1s%d3f5g6h8j»'",
    'DATABASES = {"default": {"USER": "shop", "PASSWORD": "«Tr0ub4dor&3»", "HOST": "db"}}',
    'conn = psycopg2.connect(host="db", user="app", password="«winter2024»")',
    'DB_PASSWORD = os.getenv("DB_PASSWORD", "«s3cr3t-fallback»")',
    'if request.form["password"] == "«letmein99»":',
    'requests.get(url, auth=("admin", "«Adm1n!pass»"))',
    'app.config["JWT_SECRET_KEY"] = "«super-secret-jwt-key»"',
    'api_token: Final[str] = "«9f8e7d6c5b4a39281706f5e4d3c2b1a0»"',
    'server.login("alerts@shop.example", "«qwer tyui opas dfgh»")',
    'SIGNING_SECRET = (\n    "«c2lnbmluZy1zZWNyZXQtdmFsdWU»"\n)',
    'app.secret_key = b"«_5#y2L.F4Q8z.xec]/»"',
    'parser.add_argument("--password", default="«Welcome1»")',
    # JavaScript and TypeScript
    "const pool = mysql.createPool({ user: 'root', password: '«r00tpw»' });",
    'const secret = process.env.JWT_SECRET ?? "«dev-jwt-9a8b7c»";',
    "app.use(session({ secret: '«keyboard cat»', resave: false }));",
    "headers: { Authorization: 'Bearer «a1b2c3d4e5f6a7b8c9d0e1f2»' }",
    "private readonly apiKey: string = `«k-81hd72js0-plq»`;",
    "const token = jwt.sign({ id: user.id }, '«shhhhh-n0body»');",
    "auth: { user: 'mailer@shop.example', pass: '«mailPass77»' },",
    "export const CLIENT_SECRET =\n  '«Qx8~Lm2.vB7_nR4-tY1zK9pW3sD6fG0h»';",
    "const dbPass = process.env.DB_PASS || '«postgres123»';",
    # Go
    'db, err := sql.Open("mysql", "app:«G0pher!pw»@tcp(db:3306)/shop?parseTime=true")',
    'const dsn = "host=db user=app password=«pgS3cret» dbname=shop sslmode=disable"',
    'var jwtKey = []byte("«my_signing_key_42»")',
    'client := redis.NewClient(&redis.Options{Addr: "cache:6379", Password: "«r3disPw»"})',
    'req.SetBasicAuth("deploy", "«d3pl0y-pw»")',
    'var adminPassword string = "«Sup3rAdmin»"',
    # Java and Kotlin
    'String url = "jdbc:postgresql://db/shop?user=app&password=«Jdbc9pass»&ssl=true";',
    'private static final String DB_PASSWORD = "«oracle#123»";',
    'dataSource.setPassword("«hikariPw1»");',
    'Connection c = DriverManager.getConnection(URL, "root", "«mysqlR00t»");',
    'props.put("mail.smtp.password", "«smtp-pw-2020»");',
    'if ("«backd00r»".equals(password)) {',
    '@Value("${jwt.secret:«fallbackSigningKey1»}")',
    'private const val API_SECRET: String = "«kt-5f4dcc3b5aa765d6»"',
    'val options = mapOf("user" to "app", "password" to "«k0tlinPw»")',
    'String url = "jdbc:oracle:thin:scott/«t1ger»@db:1521:orcl";',
    # C#
    'var cs = "Server=db;Database=shop;User Id=sa;Password=«Str0ng!Passw0rd»;Encrypt=true";',
    'public string ClientSecret { get; set; } = "«cs-0a1b2c3d4e5f»";',
    'smtp.Credentials = new NetworkCredential("mailer", "«N3tCred!»");',
    'const string Odbc = @"Driver={SQL Server};Server=.;Uid=sa;Pwd=«0dbcPass»;";',
    # PHP
    "define( 'DB_PASSWORD', '«wp-Db-9921»' );",
    "define('NONCE_SALT', '«x|7-Kq +r$Y{2m;Vb@ 8^Lp<e#Zt&0»');",
    "'password' => env('DB_PASSWORD', '«laravelPw8»'),",
    '$db_pass = "«phpPass01»";',
    '$link = mysqli_connect("localhost", "shop", "«mysqliPw3»", "shop");',
    # Ruby
    'config.secret_key_base = "«3b7cd727ee24e8444053437c36cc66c4»"',
    'http_basic_authenticate_with name: "dhh", password: "«r4ilsPw»"',
    'ENV.fetch("REDIS_PASSWORD") { "«rubyRedis5»" }',
    # Rust, C and C++
    'const API_KEY: &str = "«rs-77aa88bb99cc»";',
    'let password = String::from("«rustPw!9»");',
    'let secret = env::var("APP_SECRET").unwrap_or_else(|_| "«rust-fallback-1»".to_string());',
    '#define WIFI_PASSWORD "«HomeNet2019»"',
    'static const char mqtt_password[] = "«mqttPw44»";',
    'if (strcmp(passwd, "«0pen5esame»") == 0) {',
    # Shell and Docker
    "export PGPASSWORD=«pgDump2021»",
    "mysql -u root -p«Backup#77» shop < dump.sql",
    'curl -u admin:«curlPw12» -H "Accept: text/plain" "$URL"',
    ': "${DB_PASSWORD:=«shellDefault3»}"',
    "docker login --username ci --password «regPw5566» registry.example",
    "ENV MYSQL_ROOT_PASSWORD «dockerR00t»",
    "ARG NPM_AUTH_TOKEN=«0b1c2d3e-4f50-6172-8394-a5b6c7d8e9f0»",
    '$pw = ConvertTo-SecureString "«P0wer$hell»" -AsPlainText -Force',
    # SQL, Terraform, Gradle
    "CREATE USER 'shop'@'%' IDENTIFIED BY '«sqlUserPw1»';",
    "ALTER ROLE app WITH LOGIN ENCRYPTED PASSWORD '«pgRolePw2»';",
    "CREATE USER hr IDENTIFIED BY «oraHr2020»;",
    'resource "aws_db_instance" "main" {\n  master_password = "«tfMaster99»"\n}',
    'variable "db_password" {\n  type    = string\n  default = "«tfDefault7»"\n}',
    'signingConfigs {\n  release {\n    storePassword "«andr0idStore»"\n  }\n}',
    # XML and YAML
    '<property name="password" value="«myBatisPw6»"/>',
    "<server><id>nexus</id><password>«nexusPw31»</password></server>",
    '<Resource name="jdbc/shop" username="app" password="«t0mcatPw»"/>',
    "    env:\n      POSTGRES_PASSWORD: «ciPostgres4»\n",
    "- mysql_user:\n    name: app\n    login_password: «ansible pw 8»  # rotate\n",
    "- name: DB_PASSWORD\n  value: «k8sEnvPw2»\n",
    "    client_secret: >-\n      «Zm9sZGVkLXNlY3JldC0x»\n    scope: all\n",
    'PASSPHRASE = """\n«correct-horse-battery-9»\n"""',
    '-H "X-Api-Key: «7c4a8d09ca3762af61e5»"',
]

ONE_LINERS = r"""
$password = '«hunter2»';
password = "«secret»"
PASSWORD = "«Password1»"
ADMIN_PASSWORD = "«admin»"
DB_PASSWORD = "«changeme»"
DB_PASSWORD = "«correct horse battery staple»"
SECRET_KEY = "«this is my secret key»"
SECRET_KEY = '«dev»'
SECRET_KEY = "«you-will-never-guess»"
SECRET_KEY = os.environ.get("SECRET_KEY") or "«you-will-never-guess»"
SECRET_KEY = config("SECRET_KEY", default="«abc-insecure-1»")
PASSWORD = os.environ.get("PG", "«fallback9»")
password: str = Field(default="«pyd4ntic»")
password: str = Field("«pyd4ntic»", env="X")
password: SecretStr = SecretStr("«pyd4ntic»")
def connect(host, password="«hunter»", port=1):
user, password = "admin", "«tupl3pw»"
self._api_key = '«abcdefghijklmnop»'
TOKEN = "«123456:ABC-DEF1234ghIkl»"
token = "«a8f5f167f44f4964e6c998dee827110c»"
STRIPE_KEY = "«9aB3kLm2Qx7Zp0Rt5»"
SENDGRID_KEY = "«sendgrid-live-2024»"
API_KEYS = ["«k1-aa77bb»", "«k2-cc88dd»"]
ENCRYPTION_KEY = b"«0123456789abcdef»"
headers = {"Authorization": "Token «9944b09199c62bcf9418ad846dd0e4bb»"}
headers["Authorization"] = "Bearer «abcdefghijkl»"
xhr.setRequestHeader("Authorization", "Basic «YWRtaW46YWRtaW4=»");
new AuthenticationHeaderValue("Bearer", "«tok-12345-abcde»");
url = "https://api.example/v1?api_key=«ab12cd34ef»&q=1"
url = f"https://{host}/v1?q={q}&token=«ab12cd34ef»"
mongoose.connect('mongodb+srv://u:«m0ngo»@c0.example/db')
dsn := "root:«rootpw»@/dbname"
"Data Source=x; User ID=sa; Password=«my pass&1»; Pooling=true"
"Password=«First1!»;Server=db"
"Host=db;Username=app;Password=«postgres»"
<add name="Db" connectionString="Server=.;User Id=sa;Password=«W3bCfg»;" />
<add key="SmtpPassword" value="«W3bCfg»" />
<db.password>«m4ven»</db.password>
<npmToken>«a8f5f167f44f»</npmToken>
"config": {"apiKey": "«a8f5f167f44f»"}
"deploy": "surge --token «a8f5f167f44f» && API_KEY=«abc123x» node x"
url = "https://__token__:«pyp1pw»@pkgs.example/simple"
"dep": "git+https://«a8f5f167f44f4964e6c998dee827110c»@git.example/x.git"
credentials { username = "u"; password = "«gr4dle»" }
keyPassword '«android»'
DB_PASS=«hunter»
DB_PASSWORD='«hun ter2»'
PGPASSWORD=«hunter» psql -h db
docker run -e MYSQL_ROOT_PASSWORD=«my-secret-pw» -d mysql
ENV A=1 DB_PASSWORD=«hunter» B=2
ENV DB_PASSWORD="«hunter»"
mysqldump --password=«hunter» db
sshpass -p '«hunter»' ssh -p 22 h
java -Ddb.password=«hunter» -jar a.jar
set PASSWORD=«hunter»
$env:API_TOKEN = "«abc123def»"
DB_PASSWORD ?= «hunter22»
password = «hunter22»
[ "$PASSWORD" = "«hunter»" ]
CREATE LOGIN a WITH PASSWORD = '«hunter»';
create user a with password '«hunter»';
SET PASSWORD FOR 'a'@'b' = '«hunter2»';
DECLARE @Password NVARCHAR(50) = N'«hunter»';
Dim password As String = "«hunter»"
let apiKey: String = "«abc123»"
static NSString *const kAPIKey = @"«abc123»";
const char* password = "«hunter»";
std::string password{"«hunter»"};
std::string password("«hunter»");
char[] password = "«changeit»".toCharArray();
ks.load(in, "«changeit»".toCharArray());
User.withUsername("a").password("«hunter»").build()
System.getenv().getOrDefault("DB_PASSWORD", "«hunter»")
val pw = System.getenv("DB_PASSWORD") ?: "«hunter»"
var pw = config["Db:Password"] ?? "«hunter»";
builder.Configuration["Jwt:Key"] = "«ThisIsMyJwtKey2024»";
:password => '«hunter»',
ENV['SECRET_TOKEN'] ||= '«hunter»'
const PASSWORD = '«hunter»';
public $password = '«hunter»';
$cfg['Servers'][$i]['password'] = '«hunter»';
$db['default']['pass'] = '«hunter2»';
$dbpass = "«hunter»";
const { DB_PASSWORD = '«hunter»' } = process.env
<Map apiKey="«abc123»" />
<Map apiKey={"«abc123»"} />
password: "«hunter»".to_string(),
viper.SetDefault("db.password", "«hunter»")
flag.String("password", "«hunter»", "the password")
Password: aws.String("«hunter»"),
local password = "«hunter»"
my $password = '«hunter»';
password <- "«hunter»"
config :app, secret_key_base: "«hunter»"
# old password: «Summer2019!»
// password = "«hunter»"
assert hmac.compare_digest(password, "«hunter»")
json = "{\"password\":\"«hunter»\"}"
{kty: "EC", x: "f83OJ3D2xF1Bg8vub9tLe1gHMzV76e8Tus9uPHvRVEU", d: "«jpsQnnGQmL-YBIffH1136cspYG6-0iY7X1fCE9-E9LI»"}
password = "«pässwörd»"
password = "«密码密码123»"
password = "«Enterprise2020»"
password = "«Pa$$w0rd»"
password = "«123456»"
password = "«$2b$12$KIXQJbW5s3xq0eW1m1h9UuJ»"
password = "«My Dog Rex 2019!»"
password = "«#Winter»"
password = "«a.b.c-d»"
const secret = process.env.JWT_SECRET || `«winterfell»`;
Log in with the password: «Tr0ub4dor8xq»
- **Password:** `«Tr0ub4dor8xq»`
**Admin password**: «Tr0ub4dor8xq»
INSERT INTO users (name, password) VALUES ('ann', '«hunter»'), (lower('B, b'), '«it''s-me»');
insert into `users` (`password`, `role`) values (MD5('«hunter»'), 'admin'); select ('a', 'other');
db.run("INSERT INTO users(id, api_key) VALUES(1, N'«k-81hd72js0»')")
INSERT INTO users (roles, password) VALUES (ARRAY['a', 'b'], '«hunter»'), ("Bell, Ann", '«hunter»');
INSERT INTO users (home, password) VALUES ('C:\', '«hunter»'), ('it\'s, me', '«hunter»');
db.run("INSERT INTO users (name, password) VALUES (\"Bell, Ann\", '«hunter»')")
const password = `«correct horse battery staple»`;
password, host = "«tupl3pw»", "db"
user, password, host := "admin", "«tupl3pw»", "db"
API_KEYS = ["", "test", "«k2-cc88dd»"]
VAULT_SECRET_ID = "«841771dc-11c9-bbc7-bcac-6a3945a69cd9»"
AUTH_HEADER = "«9aB3kLm2Qx7Zp0Rt5»"
password = "«k9<?Lm2xQ7vB4nR8»"
password = "«aB3${x9Lq2Z»"
password = "«aB3{x}9Lq2Zt»"
DB_PASSWORD = "«Correct horse battery staple»"
passphrase: "«Correct horse battery staple»"
mysql -p"«it's-Secret9»" db
sshpass -p '«6"-Secret9»' ssh h
ConvertTo-SecureString "«it's-Secret9»" -AsPlainText
CREATE USER a IDENTIFIED BY '«2024#Winter»';
sshpass -p '«123;a=b»' ssh h
postgres://app:«2024#Winter»@db/shop
curl -u 'bob:«correct horse battery»' -H 'Accept: text/plain' x
echo 'root:«correct horse battery»' | chpasswd
export DB_PASSWORD=«correct.horse42»
docker run -e DB_PASSWORD=«correct.horse42» db
DB_PASSWORD=«Xk9f&2mQ7vLp»
DB_PASSWORD=«rock;and|roll»  # rotate
ENV DB_PASSWORD=«Xk9f&2mQ7vLp»
db.password=«Xk9<fj2\Lq8»
DB_PASSWORD=«Xk9f(2mQ7vLp»
password = «Xk9f[2m]Q7vLp»
define('LOGGED_IN_KEY', '«hunter2024»');
define('NONCE_KEY', '«x|7-Kq+r»');
define('LOGGED_IN_KEY', '«x|7-Kq +r$Y{2m»');
cs = "DefaultEndpointsProtocol=https;AccountName=shop;AccountKey=«c2hvcDEyMw==»;EndpointSuffix=core.windows.net"
cs = "AccountKey=«abc123»;AccountName=shop"
MAPS_KEY = "«Xk9f2mQ7vLp»"
DB_PASSWORD = "«purple horse and battery staple»"
DB_PASSWORD = "«correct horse battery staple!»"
passphrase: "«The horse with the staple!»"
DB_PASSWORD = "«you shall not pass»"
DB_PASSWORD=«Summer2024»<3>
AZURE_STORAGE_ACCOUNT_KEY = "«q8Zr2mXv7LpT4nWk9sYb3cHd»"
smtp_password: "«too many purple cats»"
ADMIN_PASSWORD = "«Correct horse battery staple.»"
admin_password = "«The horse with the staple!»"
password = "«kqT<?mzpRwXvbn»"
password = "«k7q<%m2zp9w»"
password = "«kqT${mzpRwXvbn»"
DB_PASSWORD=«Xk9f&2mQ7vLp)»
DB_PASSWORD=«Xk9f2mQ7vLp(»
db.password=«Xk9f|2mQ7vLp,»
ENV DB_PASSWORD=«Xk9f&2mQ7vLp]»
const password = `«My Dog/Rex2019 x7»`;
const DB_PASSWORD=`«Correct horse battery staple»`;
mysql -p"«'k9Lm2xQ7»" db
curl -u "bob:«[M'Lm2xQ7»" x
curl -u 'bob:«"MLm2xQ7»' x
""".strip().split("\n")

# Expressions, labels, messages and placeholders, which the reviewer needs to see
NO_SECRETS = r"""
db.run("INSERT INTO users (name, password) VALUES ('" + name + "', '" + password + "')")
db.run(f"INSERT INTO users (name, password) VALUES ('{name}', '{password}')")
db.run("INSERT INTO users (name, password) VALUES ('%s', '%s')" % (name, password))
db.run("INSERT INTO users (name, password) VALUES ('$name', '$pass')");
db.run("INSERT INTO users (name, password) VALUES (?, ?)", ("ann", "other"))
db.run("UPDATE users SET password=@pw WHERE id=@id");
<Login :password="form.password" @update:password="onChange" v-model:secret="draft" />
'password' => 'bail|required|min:8', 'new_password' => 'min:8|confirmed', 'old_password' => 'confirmed',
Set `password` or `other` here
public readonly password: Base64String
password = form["password"]
password = request.form.get("password", "")
password = request.POST.get("pw") or ""
PASSWORD_FIELD = "password"
PASSWORD = "password"
password = getpass("Password: ")
password = input("Enter it")
print("password: " + password + " was wrong")
log.info("token=" + token + "&x=" + y)
echo 'password=' . $password . '&a';
url = "jdbc:x://h?password=" + pw + "&ssl=true"
cs = $"Server={s};Password={pw};"
dsn := fmt.Sprintf("%s:%s@tcp(%s)/%s", u, p, h, d)
dsn := fmt.Sprintf("host=%s password=%s", h, p)
connect(user=user, password=password)
    password=password,
    password=pw
    token=self.token
password: string;
password: SecretStr
  password: hashedPassword
fields = ("password", "email")
fields = ["username", "password", "last_login"]
errors = {"password": "This field is required."}
'password' => 'required|min:8',
'password' => 'hashed',
password: "Mot de passe",
password: "密码",
password: { type: String, required: true }
<input type="password" name="password" placeholder="Your password" value="{{ pw }}">
<label for="password">Kennwort</label>
<result property="password" column="pwd_hash"/>
UPDATE u SET password = #{password} WHERE token = :token
sql = "UPDATE u SET password = ? WHERE id = ?"
sql = "SELECT * FROM u WHERE password = '" + pw + "'"
sql = "SELECT * FROM u WHERE password='%s'" % pw
sql = f"SELECT * FROM u WHERE password='{pw}'"
$q = "SELECT * FROM u WHERE password='$pw' AND a='$b'";
$q = "SELECT * FROM u WHERE password='".$_POST['p']."'";
$q = "SELECT * FROM u WHERE password='{$_POST['p']}'";
sql = "UPDATE u SET name=?,password=md5(?) WHERE id=1"
sql = "SELECT 1 FROM a JOIN b ON a.password=b.password"
sql = `UPDATE u SET password = '${pw}'`
if token == "EOF" or token.type == "number":
if (typeof password === "string") {}
if typeof(secret) !== 'function'
key = "user:profile:settings"
fetch(url, { credentials: "include" })
secret = client.get_secret("db-password")
secret_name = "prod/db"
TOKEN_URL = "https://a.example/token"
SECRET_KEY = os.environ["SECRET_KEY"]
API_KEY_HEADER = "X-Api-Key"
const RESET_PASSWORD = "auth/resetPassword"
export const SET_PASSWORD = 'SET_PASSWORD'
const FETCH_ACCESS_TOKEN = 'auth/FETCH_ACCESS_TOKEN'
PASSWORD=$(cat /run/secrets/db)
PASSWORD="$1"
PASSWORD=${PASSWORD:?missing}
export TOKEN=`vault read x`
mysql -u root -p"$PW" db
mysql -u root -p db
mysql --port=3306 -h db -P 3306
docker login --password-stdin -u x
curl -u "$USER:$PASS" x
headers = {"Authorization": f"Bearer {token}"}
headers = {"Authorization": "Bearer " + token}
pwd = "/home/x"
PWD=/tmp
private_key = "~/.ssh/id_rsa"
password = var.db_password
password = "${var.db_password}"
password = random_password.db.result
@click.option("--password", "-p", help="The password")
login(request, user)
authenticate(request, "local")
passport.authenticate('local', { failureRedirect: '/login' })
jwt.decode(token, key, "HS256")
const label = show ? password : "hidden text"
const type = visible ? "text" : "password"
const v = a ? "password" : "email"
case "password": return "lock";
password = password or "".join(x)
password = None
password = "" if x else "y"
if not password or "admin" in roles:
if (!password || "admin" === role) {}
password = eval("__import__('os').system('id')")
# The password is identified by "name"
text = "Basic usage"
title: "Token 2"
passes = "dead-code"; bypass = "always"; compass = "north"
password = `cat /run/secrets/db`.strip
password = `security find-generic-password -w`
password, host = read("settings"), "db"
    password, host = "localhost"):
SECRET_ID = "prod/db"
AUTH_HEADER = "X-Auth-Token"
password = "${secrets['db']}"
password = "${k8s.s3.v2Secret}"
PASSWORD = "Mot de passe"
confirmPassword: "Ulangi kata sandi"
run("mysql -p'" + password + "' db")
sql = "CREATE USER a IDENTIFIED BY 'x"+password+"'"
url = "jdbc:sqlserver://db:1433;user=app@shop"
curl -u "bob:$(cat f)" x
curl -u "bob:`cat f`" x
local password=config.password
DB_PASSWORD=settings.DB_PASSWORD
    password=sha256(salt1+pw2).hexdigest(),
    password=decode(row[1],
PASSWORD=hashes[0]+suffix
ERRORS = {"PASSWORD": "Passwords do not match", "NEW_PASSWORD": "Must be at least 8 characters"}
labels = {"db_password": "Password of the database", "passphrase": "Enter your passphrase:"}
errors = {"login_password": "This field is required", "user_password": "Das Feld ist leer."}
DB_PASSWORD=shop{{ suffix }}
password = "shop<%= fetch("db") %>"
DB_PASSWORD=shop${SUFFIX:-"x"}
password = "shop${lookup("db")}"
PASSWORD=base64.b64decode(
PASSWORD=`PGHOST=db psql -c x`
$sql = "CREATE USER a IDENTIFIED BY '" . $password . '\'';
run('curl -u "bob:' + password + '" x')
LOGGED_IN_KEY = "isLoggedIn"
ACCOUNT_KEY = "current_account"
cs = $"AccountName={name};AccountKey={key};"
issueKey = "PROJ-1234"; key = "Ctrl+Alt+F4"; objectKey = "Photos/a1.png"
""".strip().split("\n")
