"""A small application for each framework, with its boundaries. `+` is required and `-` anonymous."""

import pytest

from tests.support.boundaries import boundaries_of, files_of

SAMPLES = {
    "python access": (
        """
== api.py
from fastapi import FastAPI, Depends
from fastapi.security import HTTPBearer
from .settings import PREFIX
app = FastAPI()
maybe = HTTPBearer(auto_error=False)
User = Annotated[dict, Depends(get_current_user)]
@app.get(PREFIX + "/me")
def me(user: User): ...
@app.get("/maybe")
def a(token=Depends(maybe), service=Depends(get_auth_service), author=Depends(get_author)): ...
@app.websocket("/live")
def live(): ...
== web.py
import flask
app = flask.Flask("a")
@login_required
@app.route("/too-late")
def a(): ...
@app.route("/optional")
@jwt_required(optional=True)
def b(): ...
@app.route("/in")
@flask_login.login_required
def c(): ...
@app.get("/own")
@shop_login_required
def d(): ...
@app.get("/no")
@no_login_required
def e(): ...
""",
        "+GET ${PREFIX}/me; GET /maybe; websocket /live; GET /too-late; GET /optional; +GET /in; +GET /own; GET /no",
    ),
    "django": (
        """
== site_/urls.py
from django.urls import include, path, re_path
from rest_framework.routers import DefaultRouter
from shop import views
router = DefaultRouter()
router.register("users", views.Users)
urlpatterns = [path("shop/", include("shop.urls")), path("api/", include(router.urls))]
urlpatterns += [path("a/", include([re_path(r"^b/(?P<n>\\d+)$", login_required(views.home))]))]
== shop/urls.py
from django.urls import path
from . import views
def more(): return [path("more", views.home)]
urlpatterns = more() + [path("", views.home), path("<int:id>/", views.Detail.as_view()), path("pay", views.pay)]
== shop/views.py
from django.contrib.auth.decorators import login_required
def home(request): ...
@login_required
def pay(request): ...
class Detail(LoginRequiredMixin, View): ...
class Users(ViewSet):
    permission_classes = [AllowAny]
""",
        "ANY /shop/more; ANY /shop/; +ANY /shop/<int:id>/; +ANY /shop/pay; -ANY /api/users/; -ANY /api/users/<pk>/;"
        r"+ANY /a/b/(?P<n>\d+)",
    ),
    "litestar": (
        """
== app.py
from litestar import Litestar, Router, get as read, route
from users import Users
@read(["/", "/home"])
def home(): ...
@route("/r", http_method=[HttpMethod.PUT])
def r(): ...
app = Litestar([home, Router("/api", route_handlers=[Users, r], guards=[requires_admin])])
== users.py
import litestar
class Users(litestar.Controller):
    path = "/users"
    @litestar.post()
    def add(self): ...
""",
        "GET /; GET /home; +POST /api/users; +PUT /api/r",
    ),
    "python jobs": (
        """
== jobs.py
import click as c, typer, pika
from celery import Celery, shared_task
app, cli = Celery(), None
tool = typer.Typer()
@c.group()
def db(): ...
@db.command()
def drop_all(): ...
@tool.command("go")
def run(): ...
@shared_task(name="mail.send")
def send(): ...
app.conf.beat_schedule = {"n": {"task": "mail.send", "schedule": 30}}
channel.basic_consume(queue="orders", on_message_callback=send)
if __name__ == '__main__':
    db()
== pyproject.toml
[project.scripts]
shop = "jobs:db"
""",
        "command db; command db drop-all; command go; queue mail.send; schedule mail.send 30; queue orders;"
        "command main program; command shop",
    ),
    "express": (
        """
== app.ts
import express, { Router } from 'express';
import { users } from './routes/index.js';
import auth from './auth';
import Orders from './orders';
const app = express();
app.use(auth);
app.get('/open', authLimiter, h);
app.use('/api', requireAuth, users);
app.get('/apiary', h);
app.use('/o', new Orders().router);
app.use(passport.authenticate('jwt'));
app.post(`/late/${name}`, h);
== auth.ts
import express from 'express';
export default express.Router().post('/login', h);
== routes/index.ts
export * from './users';
== routes/users.ts
import * as e from 'express';
export const users = e.Router();
users.get('/users', h);
== orders.ts
import { Router } from 'express';
export default class Orders { router = Router(); constructor() { this.router.put('/:id', this.put); } }
""",
        "POST /login; GET /open; +GET /api/users; GET /apiary; PUT /o/:id; +POST /late/${name}",
    ),
    "nest": (
        """
== main.ts
import { NestFactory } from '@nestjs/core';
app.setGlobalPrefix('api', { exclude: ['health'] });
== app.module.ts
import { APP_GUARD } from '@nestjs/core';
const providers = [{ provide: APP_GUARD, useClass: JwtAuthGuard }];
== cats/cats.ts
import { Controller, Get, Post as Add } from '@nestjs/common';
import { Cron } from '@nestjs/schedule';
import { EventPattern } from '@nestjs/microservices';
@Controller({ path: 'cats' })
export class Cats {
  @Get(':id')
  // one cat
  @Public() one() {}
  @Add() add() {}
  @Cron('0 * * * *') feed() {}
  @EventPattern('born') born() {}
}
@Controller() class Health { @Get('health') ok() {} }
""",
        "-GET /api/cats/:id; +POST /api/cats; +GET /health; schedule Cats.feed 0 * * * *; queue born",
    ),
    "next": (
        """
== web/src/app/(shop)/api/items/[id]/route.ts
export async function GET() {}
export const POST = withAuth(add), dynamic = 1;
export { remove as DELETE };
== web/src/app/_parts/route.ts
export function GET() {}
== web/pages/api/users/index.js
export default function handler() {}
""",
        "GET /api/items/[id]; +POST /api/items/[id]; DELETE /api/items/[id]; ANY /api/users",
    ),
    "node jobs": (
        """
== jobs.js
const { Worker } = require('bullmq'), cron = require('node-cron'), { program } = require('commander');
const WebSocket = require('ws');
new Worker('mail', send); cron.schedule('* * * * *', sweep); new WebSocket.Server({ path: '/live' });
program.command('add <name>').option('-f').action(add);
== package.json
{"name": "@a/tool", "bin": "jobs.js"}
""",
        "queue mail; schedule sweep * * * * *; websocket /live; command add; command tool",
    ),
    "aspnet": (
        """
== Program.cs
var app = builder.Build();
var api = app.MapGroup("/api").WithTags("a").RequireAuthorization();
api.MapGet("/open", () => 1).WithName("n").AllowAnonymous();
api.MapGroup("todos").MapTodos();
app.MapMethods("/m", new[] { "PUT" }, [Authorize] () => 1);
app.MapHub<Chat>("/chat");
== Todos.cs
static class Todos {
  const string One = "/{id}";
  public static void MapTodos(this RouteGroupBuilder group) { group.MapDelete(One, Remove); }
}
== UsersController.cs
[ApiController, Route("api/[controller]")] [Authorize]
public class UsersController : ControllerBase {
  [HttpGet("{id}", Name = "one")] public int One() => 1;
  [HttpPost] [Route("[action]")] [AllowAnonymous] public void LoginAsync() {}
  [HttpGet("~/top")] public void Top() {}
  private void Helper() {}
  static void Main() {}
  void Tick([TimerTrigger("0 * * * * *")] TimerInfo t) {}
}
""",
        "-GET /api/open; +DELETE /api/todos/{id}; +PUT /m; websocket /chat; +GET /api/Users/{id}; +GET /top;"
        "-POST /api/Users/Login; command main program; schedule UsersController.Tick 0 * * * * *",
    ),
    "spring": (
        """
== Users.java
@RestController @RequestMapping(Users.BASE) @PreAuthorize("hasRole('A')")
class Users {
  static final String BASE = "/api" + "/users";
  @GetMapping({"", "/{id}"}) String one() { return ""; }
  @RequestMapping(path = "in", method = RequestMethod.POST) @PermitAll void in() {}
  @KafkaListener(topics = "orders") void on() {}
  @Scheduled(fixedRate = 5) void tick() {}
  public static void main(String[] a) {}
}
== Pets.kt
package a

const val ID = "{id}"

@RestController
@RequestMapping("/pets")
class Pets(val store: Store) {
    @DeleteMapping(value = ["/$ID"])
    @Secured("A")
    fun remove() {}

    @GetMapping
    fun all() = 1
}
== Top.kt
@RestController
@RequestMapping("/top")
class Top(val x: X) {
    @GetMapping("/a")
    fun f(): String { return "" }
}
""",
        "+GET /api/users; +GET /api/users/{id}; -POST /api/users/in; queue orders; schedule Users.tick fixedRate=5;"
        "command main program; +DELETE /pets/{id}; GET /pets; GET /top/a",
    ),
    "go": (
        """
== cmd/main.go
package main
import ( "net/http"; web "github.com/gin-gonic/gin"; "github.com/spf13/cobra"; "example.org/shop/users" )
var root = &cobra.Command{Use: "serve [flags]", RunE: serve}
func main() {
  http.HandleFunc("GET /items/{id}", item)
  mux := http.NewServeMux()
  mux.Handle("/admin/", requireAuth(admin))
  r := web.Default()
  v1 := r.Group("/v1")
  v1.POST("/login", login)
  v1.Use(AuthRequired())
  { h := users.New(); h.Register(v1.Group("/users")) }
}
== users/users.go
package users
import "github.com/gin-gonic/gin"
func New() *Handler { return &Handler{} }
func (h *Handler) Register(g *gin.RouterGroup) { g.GET("/:id", h.one) }
== api/server.go
package api
import "github.com/go-chi/chi/v5"
func New() *Server { return &Server{router: chi.NewRouter()} }
func (s *Server) setup() {
  s.router.Route("/a", func(r chi.Router) {
    r.With(jwtauth.Authenticator).Get("/b", b)
    r.Group(func(r chi.Router) { r.Use(Auth); r.Mount("/admin", admin()) })
    r.Post("/", c)
  })
}
== api/admin.go
package api
import "github.com/go-chi/chi/v5"
func admin() chi.Router { r := chi.NewRouter(); r.Method(http.MethodPut, "/x", x); return r }
""",
        "command serve; command main program; GET /items/{id}; +ANY /admin/; POST /v1/login; +GET /v1/users/:id;"
        "+GET /a/b; +PUT /a/admin/x; POST /a/",
    ),
    "python queues and schedules": (
        """
== jobs.py
import dramatiq, faststream, apscheduler, celery, pika, kafka
from .worker import app
@dramatiq.actor(actor_name="mail")
def send(): ...
@broker.subscriber("orders")
def take(): ...
@scheduler.scheduled_job("cron", hour=3)
def nightly(): ...
scheduler.add_job(clean, "interval", minutes=5)
sender.add_periodic_task(10, ping.s())
channel.basic_consume("mails", on_mail)
kafka.KafkaConsumer("a", "b")
SCHEDULE = {"x": {"task": "tasks.add", "schedule": 30}}
""",
        "queue a; queue b; queue mail; queue mails; queue orders; schedule clean interval minutes=5;"
        "schedule nightly cron hour=3; schedule ping 10; schedule tasks.add 30",
    ),
    "node queues and schedules": (
        """
== jobs.js
import Queue from 'bull'; import amqp from 'amqplib'; import { Kafka } from 'kafkajs';
import { Consumer } from 'sqs-consumer'; import { ReceiveMessageCommand } from '@aws-sdk/client-sqs';
import { Server } from 'socket.io'; import schedule from 'node-schedule';
new Queue('video').process(encode);
consumer.subscribe({ topics: ['a', 'b'] });
channel.consume('mails', onMail);
Consumer.create({ queueUrl: 'first', handleMessage: take });
new ReceiveMessageCommand({ QueueUrl: 'second' });
new Server();
schedule.scheduleJob('name', '0 3 * * *', nightly);
""",
        "queue a; queue b; queue first; queue mails; queue second; queue video; schedule nightly 0 3 * * *;"
        "websocket /socket.io",
    ),
    "dotnet queues and schedules": (
        """
== Jobs.cs
class Orders : IConsumer<Placed> { public void Consume(Context c) {} }
class Jobs {
  void Take([QueueTrigger("mails")] string m) {}
  static void Main() {
    RecurringJob.AddOrUpdate("nightly", () => Run(), "0 3 * * *");
    RecurringJob.AddOrUpdate(() => Run(), "0 4 * * *");
    channel.BasicConsume("orders", true, consumer);
    new ConsumerBuilder<string, string>(config).Build().Subscribe("topic");
  }
}
""",
        "command main program; queue Placed; queue mails; queue orders; queue topic; schedule 0 4 * * *;"
        "schedule nightly 0 3 * * *",
    ),
    "go queues and schedules": (
        """
== jobs.go
package jobs
import ("net/http"; "github.com/nats-io/nats.go"; "github.com/robfig/cron/v3")
func Start() {
  nc.Subscribe("orders", take)
  c.AddFunc("@daily", clean)
  mux := http.NewServeMux()
  inner := http.NewServeMux()
  inner.HandleFunc("GET /users", users)
  mux.Handle("/api/", http.StripPrefix("/api", inner))
  mux.Handle("/static/", http.StripPrefix("/static", files))
}
""",
        "ANY /static/; GET /api/users; queue orders; schedule clean @daily",
    ),
    "nest gateway": (
        """
== gateway.ts
import { UseGuards } from '@nestjs/common'; import { SubscribeMessage } from '@nestjs/websockets';
@UseGuards(AuthGuard) export class Chat { @SubscribeMessage('say') say() {} }
""",
        "+websocket say",
    ),
    "options of wrappers": (
        """
== web.py
import flask
app = flask.Flask("a")
app.add_url_rule("/maybe", view_func=authenticate(view, optional=True))
app.add_url_rule("/in", view_func=authenticate(view, optional=False))
== app.js
const app = require('express')();
app.get('/a', withAuth(h, { required: false }));
app.get('/b', withAuth(async ({ session }) => anonymous, { allowAnonymous: false }));
app.get('/c', logged(withAuth(h), { level: 1 }));
app.get('/d', passport.authenticate('jwt', { session: false }), h);
app.get('/e', passport.authenticate('session'), h);
""",
        "GET /maybe; +GET /in; GET /a; +GET /b; +GET /c; +GET /d; GET /e",
    ),
    "flask hooks and view classes": (
        """
== web.py
import flask
early, late = flask.Blueprint("a", "a"), flask.Blueprint("b", "b")
@early.before_request
@login_required
def a(): ...
@login_required
@late.before_request
def b(): ...
class Send(View):
    methods = ["POST"]
early.add_url_rule("/early", view_func=Send.as_view("a"))
late.add_url_rule("/late", view_func=Send.as_view("b"))
""",
        "+POST /early; POST /late",
    ),
    "django lists with other names": (
        """
== lists.py
from django.urls import include, path
v1 = [path("users", users)]
api = [path("v1/", include(v1))]
shared = [path("ping", ping)]
old = [path("old/", include(shared))]
== urls.py
from django.urls import include, path
from lists import shared
urlpatterns = [path("new/", include(shared))]
""",
        "ANY /v1/users; ANY /old/ping; ANY /new/ping",
    ),
    "litestar base classes": (
        """
== users.py
from litestar import get
from base import BaseController
class Staff(BaseController):
    guards = [requires_admin]
class Users(Staff):
    path = "/users"
    @get("/all")
    def every(self): ...
""",
        "+GET /users/all",
    ),
    "express route chains": (
        """
== app.js
const app = require('express')();
app.route('/a').all(requireAuth).get(h);
app.route('/b').get(h).all(refuse);
app.all('/c', h).get('/d', h);
""",
        "+GET /a; GET /b; ANY /b; ANY /c; GET /d",
    ),
    "next in a package named app": (
        """
== packages/app/package.json
{}
== packages/app/src/app/api/app/route.ts
export function GET() {}
""",
        "GET /api/app",
    ),
    "aspnet base classes": (
        """
== Users.cs
[Authorize, Route("old")] public abstract class Root : ControllerBase {}
[Route("api/[controller]")] public abstract class Crud<T> : Shop.Root {}
public class Users(Store store) : Crud<Shop.User>(store) { [HttpGet] public int All() => 1; }
public class PetsControllerV2 : Elsewhere { [HttpGet("pets")] public int All() => 1; }
public class ControllerFactory { public void Make() {} }
public class Convention : IControllerModelConvention, IRule<UsersController> { public void Apply() {} }
""",
        "+GET /api/Users; GET /pets",
    ),
    "aspnet inherited actions": (
        """
== Users.cs
public abstract class Crud : ControllerBase {
  [HttpGet] public int List() => 1;
  [HttpPost] public virtual int Add(int a) => 1;
  [HttpPut] public virtual int Set(int a) => 1;
  [HttpDelete] public virtual int Drop(int a) => 1;
  [HttpPatch] public virtual int Mend(int a) => 1;
}
[Authorize, Route("users")] public class Users : Crud {
  [AllowAnonymous] public override int Add(int a) => 2;
  [HttpPut("one")] public override int Set(int a) => 2;
  [NonAction] public override int Drop(int a) => 2;
  public override int Mend(int a) => 2;
}
public abstract class ForOtherFiles : ControllerBase { [HttpGet("ping")] public int Ping() => 1; }
""",
        "+GET /users; -POST /users; +PUT /users/one; +PATCH /users; GET /ping",
    ),
    "aspnet override of one overload": (
        """
== Items.cs
public abstract class Lookup<T> : ControllerBase {
  [HttpGet("by-id")] public virtual int Get(int id) => 1;
  [HttpGet("by-slug")] public virtual int Get(string slug) => 1;
  [HttpPut("one")] public virtual int Set(T item, int id) => 1;
  [HttpPut("named")] public virtual int Set(T item, string slug) => 1;
}
[Route("items")] public class Items : Lookup<Item> {
  [Authorize] public override int Get(string slug) => 2;
  [Obsolete] public static int Helper() => 2;
  [Authorize] public override int Set(Item item, string slug) => 2;
}
""",
        "GET /items/by-id; +GET /items/by-slug; PUT /items/one; +PUT /items/named",
    ),
    "aspnet guarded conventional routes": (
        """
== Program.cs
var app = WebApplication.Create();
app.MapControllerRoute("blog", "blog/{action}").RequireAuthorization();
app.MapDefaultControllerRoute().RequireAuthorization();
== Home.cs
public class HomeController : Controller { public int Index() => 1; [HttpGet("own")] public int Own() => 1; }
""",
        "+ANY ${route}/Home/Index; GET /own",
    ),
    "aspnet conventional routes of which one is open": (
        """
== Program.cs
var app = WebApplication.Create();
app.MapControllerRoute("admin", "admin/{controller}/{action}").RequireAuthorization();
app.MapDefaultControllerRoute();
== Home.cs
public class HomeController : Controller { public int Index() => 1; }
""",
        "ANY ${route}/Home/Index",
    ),
    "litestar inherited handlers": (
        """
== users.py
from litestar import Controller, get, post
class Pets(Controller):
    path = "/pets"
    @get("/all")
    def every(self): ...
    @post("/new")
    def add(self): ...
class Users(Pets):
    path = "/users"
    guards = [requires_admin]
    @post("/invite")
    def add(self): ...
""",
        "GET /pets/all; POST /pets/new; +GET /users/all; +POST /users/invite",
    ),
    "go mux behind a timeout": (
        """
== main.go
package server
import "net/http"
func Start() {
  api := http.NewServeMux()
  api.HandleFunc("GET /api/users", users)
  http.Handle("/api/", http.TimeoutHandler(requireAuth(api), 5*time.Second, "timeout"))
}
""",
        "+ANY /api/; +GET /api/users",
    ),
    "spring mappings of a class": (
        """
== Chat.java
@MessageMapping("/chat") @Secured("A") class Chat { @MessageMapping("/send") void send() {} }
class Plain { @MessageMapping("ping") void ping() {} }
@RequestMapping(path = "/a", method = RequestMethod.GET) class A { @PostMapping void add() {} }
""",
        "+websocket /chat/send; websocket ping; GET /a; POST /a",
    ),
    "go muxes behind middleware": (
        """
== go.mod
module example.org/shop
== cmd/server/main.go
package server
import ("net/http"; "example.org/shop")
func Start() {
  mux := http.NewServeMux(); api := http.NewServeMux(); site := http.NewServeMux()
  api.HandleFunc("GET /users", users)
  mux.Handle("/api/", logged(auth(http.StripPrefix("/api", api))))
  site.HandleFunc("GET /staff/pay", pay)
  site.HandleFunc("GET /home", home)
  guarded := auth(site)
  mux.Handle("/staff/", guarded)
  mux.Handle("/shop/", http.StripPrefix("/shop", auth(shop.Routes(db))))
  db.Get(ctx, key)
}
== routes.go
package shop
import "net/http"
func Routes(db DB) *http.ServeMux { mux := http.NewServeMux(); mux.HandleFunc("GET /cart", cart); return mux }
""",
        "+GET /api/users; ANY /staff/; +GET /staff/pay; GET /home; +ANY /shop/; +GET /shop/cart",
    ),
    "other forms of jobs": (
        """
== Jobs.cs
class Jobs { void Add() {
  RecurringJob.AddOrUpdate(Ids.Clean, () => Run(), "0 1 * * *");
  RecurringJob.AddOrUpdate<Mailer>("mail", "slow", m => m.Run(), "0 2 * * *");
} }
== jobs.js
require('node-schedule').scheduleJob('nightly', rule, run);
== kafka_jobs.py
from faststream.kafka import KafkaBroker
import celery
@broker.subscriber("a", "b")
def take(): ...
sender.add_periodic_task(10, sig=ping.s())
== other_jobs.py
from faststream.rabbit import RabbitBroker
@broker.subscriber("mails", "exchange")
def mail(): ...
@nats.subscriber(subject="orders", queue="workers")
def order(): ...
""",
        "schedule ${Ids.Clean} 0 1 * * *; schedule mail 0 2 * * *; schedule run ${rule}; queue a; queue b;"
        "schedule ping 10; queue mails; queue orders",
    ),
}


@pytest.mark.parametrize("sample", SAMPLES)
def test_sample(sample):
    text, expected = SAMPLES[sample]
    found = boundaries_of(files_of(text))
    signs = {"required": "+", "anonymous": "-", "unknown": ""}
    shown = [signs[b.authentication] + f"{b.kind} {b.name}".removeprefix("http ") for b in found]
    assert sorted(shown) == sorted(item.strip() for item in expected.split(";"))
    assert all((b.authentication == "unknown") == (b.authentication_evidence is None) for b in found)
