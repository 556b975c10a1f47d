use crate::support::{Files, snapshot};

#[track_caller]
fn expect(files: Files, routes: &str) {
    let snapshot = snapshot(files);
    let names = snapshot.surface().contracts.keys().map(|id| id.name.as_str());
    let mut expected: Vec<_> = routes.split(',').map(str::trim).filter(|route| !route.is_empty()).collect();
    expected.sort_unstable();
    assert_eq!(names.filter(|name| name.contains(" /")).collect::<Vec<_>>(), expected);
}

#[test]
fn express_routers_are_joined_to_their_mounts() {
    let app =
        "const app = express();\nconst api = require('./routes');\napp.use(cors());\napp.use('/api', auth, api);\n";
    let index = "import carts from './cart.routes.js';\nconst { tags } = require('./tags');
        const router = Router();\nrouter.use('/carts', carts);\nrouter.use('/tags', tags);\nexport default router;\n";
    let carts = "const router = express.Router();\nconst ITEMS = '/:id/items';\nrouter.get('/', list);
        router.route('/:id(\\\\d+)').get(show).delete(auth, remove);\nrouter.post(`${ITEMS}/bulk`, (req, res) => {});\n";
    let tags = "const tags = Router();\ntags.all(['/a', '/b/*'], any);\n";
    expect(
        &[("app.js", app), ("routes/index.js", index), ("routes/cart.routes.js", carts), ("routes/tags.js", tags)],
        "GET /api/carts, GET /api/carts/{id}, DELETE /api/carts/{id}, POST /api/carts/{id}/items/bulk,
         ANY /api/tags/a, ANY /api/tags/b/{*rest}",
    );
}

#[test]
fn fastify_hono_and_koa() {
    let fastify = "export default async function (fastify) {
        fastify.route({ method: ['GET', 'PUT'], url: '/lamps/:id', handler });
        fastify.register(async (instance) => { instance.get('/hue', async () => 1); }, { prefix: '/v2' });\n}";
    let hono = "const books = new Hono().get('/', list).post('/:id/lend', lend);
        const app = new Hono().basePath('/api');\napp.route('/books', books);";
    let koa = "const router = new Router({ prefix: '/pets' });\nrouter.put('/:id', save);";
    expect(
        &[("routes/a.ts", fastify), ("routes/b.ts", hono), ("routes/c.ts", koa)],
        "GET /lamps/{id}, PUT /lamps/{id}, GET /v2/hue, GET /api/books, POST /api/books/{id}/lend, PUT /pets/{id}",
    );
}

#[test]
fn clients_and_pages_declare_nothing() {
    let client = "const api = axios.create();\nexport const a = () => api.post('/carts', body);
        axios.get('/carts', config);\napp.get('port');\nrouter.push('/carts');\ncache.get('/carts', load);";
    let ember = "Router.map(function () { this.route('carts', { path: '/carts/:id' }); });";
    let remix = "export async function loader() { return fetch('/carts', { method: 'GET' }); }";
    let python = "@mock.patch('shop.carts')\ndef run():\n    requests.get('/carts')\n";
    let go = "package a\nfunc f(c *Client) { c.Get(\"/carts\", &out) }\n";
    expect(
        &[
            ("routes/a.ts", client),
            ("app/router.js", ember),
            ("app/routes/x/route.ts", remix),
            ("routes/a.py", python),
            ("routes/a.go", go),
        ],
        "",
    );
}

#[test]
fn nest_controllers_take_the_global_prefix() {
    let controller = "@Controller({ path: 'bills' })\nexport class Bills {\n  @Get()\n  list() {}
        @UseGuards(Auth)\n  @Post(':id/void')\n  cancel(@Param('id') id: string) {}\n  helper() {}\n}\n";
    expect(
        &[("src/bills/bills.controller.ts", controller), ("src/main.ts", "app.setGlobalPrefix('api');")],
        "GET /api/bills, POST /api/bills/{id}/void",
    );
}

#[test]
fn next_routes_come_from_paths_and_exports() {
    expect(
        &[
            (
                "web/app/(shop)/api/carts/[id]/route.ts",
                "export async function GET() {}\nexport const PUT = wrap(save);\nfunction POST() {}",
            ),
            ("web/app/api/auth/[...all]/route.ts", "export const { GET } = handlers;\nexport { handler as POST };"),
            ("web/app/_old/route.ts", "export function GET() {}"),
            ("pages/api/tags/index.ts", "export default function handler() {}"),
        ],
        "GET /api/carts/{id}, PUT /api/carts/{id}, GET /api/auth/{*all}, POST /api/auth/{*all}, ANY /api/tags",
    );
}

#[test]
fn fastapi_and_flask() {
    let main = "from .routers import pots\nfrom shop.routes.seeds import bp as seeds\napp = FastAPI()
app.include_router(pots.router, prefix='/v1')\napp.register_blueprint(seeds, url_prefix='/grain')\n";
    let pots = "router = APIRouter(prefix='/pots')\n@router.get('')\ndef all(): ...\n@router.put('/{name:path}')\nasync def put(): ...\n";
    let seeds = "bp = Blueprint('s', __name__, url_prefix='/seeds')\n@bp.route('/<int:id>', methods=['GET', 'POST'])
def one(id): ...\n@bp.route('/')\ndef all(): ...\n";
    expect(
        &[("shop/main.py", main), ("shop/routers/pots.py", pots), ("shop/routes/seeds.py", seeds)],
        "GET /v1/pots, PUT /v1/pots/{*name}, GET /grain/{id}, POST /grain/{id}, GET /grain",
    );
}

#[test]
fn rails() {
    let routes = "Rails.application.routes.draw do
  concern :liked do\n    post :like\n  end
  resources :posts, only: %i[index show], concerns: :liked do
    member do\n      put :pin\n    end
    get :search, on: :collection
    resources :notes, only: [:create, :destroy], shallow: true
  end
  namespace :admin do\n    resource :profile, except: [:new, :edit, :update, :create, :destroy]\n  end
  scope '/v1' do\n    match 'ping' => 'a#b', via: [:get, :post]\n  end
  get '/top(/:page)', to: 'a#top' if enabled?\nend\n";
    expect(
        &[("config/routes.rb", routes)],
        "GET /posts, GET /posts/{id}, POST /posts/{post_id}/like, PUT /posts/{id}/pin, GET /posts/search,
         POST /posts/{post_id}/notes, DELETE /notes/{id}, GET /admin/profile, GET /v1/ping, POST /v1/ping,
         GET /top, GET /top/{page}",
    );
}

#[test]
fn axum() {
    let app = "fn app() -> Router {\n let inner = Router::new().route(\"/ping\", any(ping));
        Router::new().nest(\"/in\", inner).nest(\"/jobs\", jobs::router()).merge(more()).layer(trace)\n}
        fn more() -> Router { Router::new().route(\"/more\", routing::put(more)) }";
    let jobs = "pub fn router() -> Router { Router::new().route(\"/:id\", get(show).delete(stop)) }";
    expect(
        &[("src/routes/mod.rs", app), ("src/routes/jobs.rs", jobs)],
        "ANY /in/ping, GET /jobs/{id}, DELETE /jobs/{id}, PUT /more",
    );
}

#[test]
fn go_routers() {
    let routes = r#"package web
func std(mux *http.ServeMux) { mux.HandleFunc("GET /files/{path...}", files); mux.Handle("/metrics", m) }
func withChi() {
    r := chi.NewRouter()
    r.Route("/cars", func(r chi.Router) { r.With(auth).Post("/{id:[0-9]+}/wash", wash) })
    r.Mount("/vans", vans())
}
func vans() http.Handler { r := chi.NewRouter(); r.Get("/", list); return r }
func withGin(e *gin.Engine) { v1 := e.Group("/v1"); v1.DELETE("keys/:id", drop); bikes(v1.Group("/bikes")) }
func bikes(g *gin.RouterGroup) { g.PUT("/:id", save); g.Match([]string{"GET"}, "/bell", ring) }
func withMux(r *mux.Router) {
    s := r.PathPrefix("/old").Subrouter()
    s.HandleFunc("/feed", feed).Methods(http.MethodGet, "POST").Name("feed")
}
"#;
    expect(
        &[("web/routes.go", routes)],
        "GET /files/{*path}, ANY /metrics, POST /cars/{id}/wash, GET /vans, DELETE /v1/keys/{id}, PUT /v1/bikes/{id},
         GET /v1/bikes/bell, GET /old/feed, POST /old/feed",
    );
}

#[test]
fn laravel() {
    let routes = "<?php\nRoute::prefix('shop')->middleware('auth')->group(function () {
        Route::group(['prefix' => 'v1'], function () { Route::post('/pay/{id?}', [Pay::class, 'store']); });
        Route::apiResource('hats', Hats::class)->only(['index', 'destroy']);\n});\n";
    expect(&[("routes/web.php", routes)], "POST /shop/v1/pay/{id}, GET /shop/hats, DELETE /shop/hats/{id}");
}

#[test]
fn rings_of_mounts_end() {
    let ring = "const a = Router(), b = Router();\na.use('/a', b);\nb.use('/b', a);\na.get('/é', show);\nlet c = d, d = c;\nc.get(c, c);";
    expect(&[("routes/ring.js", ring)], "GET /é");
    let concern =
        "Rails.application.routes.draw do\n concern :a do\n concerns :a, :a\n end\n concerns :a\n get 'b'\nend";
    assert!(snapshot(&[("config/routes.rb", concern)]).surface().contracts.len() <= 1);
}

#[test]
fn mounts_can_come_from_a_table() {
    let index = "const tags = require('./tags');\nconst all = [{ path: '/tags', route: tags }];
        all.forEach((it) => { router.use(it.path, it.route); });";
    expect(&[("routes/index.js", index), ("routes/tags.js", "router.get('/:id', show);")], "GET /tags/{id}");
}
