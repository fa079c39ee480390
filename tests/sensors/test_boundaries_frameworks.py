"""The inventory against the route table of the real framework."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from tests.support.boundaries import boundaries_of, files_of
from tests.support.programs import TOOLS

pytestmark = pytest.mark.programs

FASTAPI = """
== shop/__init__.py
== shop/main.py
import fastapi as fa
from shop.api import router as api
from . import extra
V = "/v1"
def create_app():
    app = fa.FastAPI()
    app.include_router(api, prefix=f"/api{V}")
    app.include_router(api, prefix="/latest")
    extra.register(app)
    app.add_api_route("/added", lambda: 1, methods=["POST", "PUT"])
    return app
== shop/extra.py
def register(app):
    @app.get("/health")
    def health(): ...
== shop/api/__init__.py
from .router import router
== shop/api/router.py
from fastapi import APIRouter
from shop.api import orders, users
router = APIRouter()
for part in (orders.router, users.router):
    router.include_router(part)
== shop/api/users.py
from fastapi import APIRouter as Router
router = Router(prefix="/users")
@router.get("")
@router.get("/")
def every(): ...
@router.api_route(path="/{id}", methods=["PATCH", "DELETE"])
def one(id): ...
== shop/api/orders.py
from fastapi import APIRouter
router, unused = APIRouter(prefix="/orders"), 1
lines = APIRouter(prefix="/lines")
@lines.post("/{line}")
async def add(id, line): ...
router.include_router(lines, prefix="/{id}")
== table.py
import json
from shop.main import create_app
paths = create_app().openapi()["paths"]
print(json.dumps([f"{method.upper()} {path}" for path in paths for method in paths[path]]))
"""
FLASK = """
== site_/__init__.py
from flask import Flask
def create_app():
    app = Flask(__name__, static_folder=None)
    from .admin import bp as admin
    from site_ import blog
    app.register_blueprint(admin, url_prefix="/staff")
    app.register_blueprint(blog.bp)
    @app.route("/")
    def home(): ...
    return app
== site_/blog.py
import flask
from flask.views import MethodView
bp = flask.Blueprint("blog", __name__, url_prefix="/blog/")
class Post(MethodView):
    def get(self, id): ...
    def delete(self, id): ...
bp.add_url_rule("/<int:id>", view_func=Post.as_view("post"))
@bp.route("/", methods=("GET", "POST"))
def index(): ...
== site_/admin/__init__.py
from flask import Blueprint
bp = Blueprint("admin", __name__, url_prefix="/admin")
users = Blueprint("users", __name__, url_prefix="/users")
bp.register_blueprint(users)
from . import views
== site_/admin/views.py
from site_.admin import bp, users
@bp.get("")
def start(): ...
@users.put("/<name>")
def user(name): ...
== table.py
import json
from site_ import create_app
rules = create_app().url_map.iter_rules()
print(json.dumps([f"{method} {rule.rule}" for rule in rules for method in rule.methods - {"HEAD", "OPTIONS"}]))
"""
EXPRESS = """
== app.js
const express = require('express');
const API = '/api';
module.exports = function create() {
  const app = express();
  app.get('env');
  app.use(express.json());
  app.use(`${API}/v1`, require('./routes'));
  require('./health')(app);
  return app;
};
== health.js
module.exports = (app) => { app.get(['/health', '/ready'], () => {}); };
== routes/index.js
const router = require('express').Router();
const { orders } = require('./orders');
const table = [{ path: '/users', route: require('./users') }, { path: '/orders', route: orders }];
table.forEach((row) => router.use(row.path, row.route));
module.exports = router;
== routes/users.js
const { Router: Make } = require('express');
const users = (module.exports = Make());
users.route('/').get(() => {}).post(() => {});
users.get('/:id', () => {}).delete('/:id', () => {});
== routes/orders.js
const express = require('express');
const orders = express.Router(), lines = express.Router();
lines.put('/:line', () => {});
orders.use('/:id/lines', lines);
module.exports = { orders };
== table.cjs
// A layer keeps only a matcher, so its path is noted as it is made.
const { prototype } = require('express').Router, use = prototype.use;
prototype.use = function (path, ...rest) {
  const from = this.stack.length;
  use.call(this, path, ...rest);
  for (const layer of this.stack.slice(from)) layer.prefix = typeof path === 'string' ? path : '';
  return this;
};
const list = (stack, prefix) => stack.flatMap(({ route, handle, prefix: own }) => route
  ? [route.path].flat().flatMap((p) => Object.keys(route.methods).map((m) => `${m.toUpperCase()} ${prefix}${p}`))
  : list(handle.stack ?? [], prefix + own));
console.log(JSON.stringify(list(require('./app')().router.stack, '').map((line) => line.replace(/\\/$/, ''))));
"""


def assert_agrees(folder, text, command, count, **environment):
    files = files_of(text)
    for path, content in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(content)
    table = json.loads(subprocess.check_output(command, cwd=folder, env=os.environ | environment))
    assert len(table) == count
    assert [boundary.name for boundary in boundaries_of(files)] == sorted(table)


def test_fastapi(tmp_path):
    assert_agrees(tmp_path, FASTAPI, [sys.executable, "table.py"], 13)


def test_flask(tmp_path):
    assert_agrees(tmp_path, FLASK, [sys.executable, "table.py"], 7)


def test_express(tmp_path):
    modules = TOOLS / "boundaries" / "node_modules"
    if not (modules / "express").exists() or not shutil.which("node"):
        pytest.skip("express is not installed in the test tools (see tools/sensors/boundaries)")
    assert_agrees(tmp_path, EXPRESS, ["node", "table.cjs"], 7, NODE_PATH=str(modules))
