//! Python distributions, whose modules often have other names.

use super::{Ecosystem, Refers, Registry, Spot, before, imports_at, known, stem, string_after, surely};
use crate::text::listed;

const MODULES: &str = "attrs=attr,attrs beautifulsoup4=bs4 biopython=bio django-cors-headers=corsheaders \
    django-crispy-forms=crispy_forms django-debug-toolbar=debug_toolbar django-environ=environ \
    django-filter=django_filters django-model-utils=model_utils django-oauth-toolkit=oauth2_provider \
    django-storages=storages django-allauth=allauth djangorestframework=rest_framework \
    djangorestframework-simplejwt=rest_framework_simplejwt dnspython=dns factory-boy=factory faiss-cpu=faiss \
    faiss-gpu=faiss gitpython=git google-api-python-client=googleapiclient google-auth=google.auth,google.oauth2 \
    grpcio=grpc kafka-python=kafka mysql-connector-python=mysql.connector mysqlclient=mysqldb \
    opencv-contrib-python=cv2 opencv-python=cv2 opencv-python-headless=cv2 pdfminer-six=pdfminer pillow=pil \
    protobuf=google.protobuf psycopg-binary=psycopg psycopg2-binary=psycopg2 pycryptodome=crypto \
    pycryptodomex=cryptodome pygithub=github pyjwt=jwt pymongo=pymongo,bson,gridfs pymupdf=pymupdf,fitz pynacl=nacl \
    pyopenssl=openssl pyserial=serial python-dateutil=dateutil python-decouple=decouple python-docx=docx \
    python-dotenv=dotenv python-jose=jose python-ldap=ldap python-magic=magic \
    python-multipart=multipart,python_multipart python-pptx=pptx python-slugify=slugify python-socketio=socketio \
    python-telegram-bot=telegram pyyaml=yaml pyzmq=zmq scikit-image=skimage scikit-learn=sklearn \
    setuptools=setuptools,pkg_resources websocket-client=websocket";
/// Under these, `google-cloud-storage` is `google.cloud.storage`.
const NAMESPACES: &str = "google azure zope ruamel opentelemetry backports jaraco";
const AFFIXES: &str = "python- django- py- py -python -py -binary -cpu -gpu";

pub(super) const PYTHON: Ecosystem = Ecosystem {
    registry: Registry::PyPi,
    language: "python",
    separator: ".",
    modules,
    spellings: |module| module.split('.').take(1).map(str::to_owned).collect(),
    imported,
    built_in: "argparse asyncio calendar configparser contextvars csv dataclasses datetime decimal email enum functools \
        graphlib hashlib html http importlib ipaddress json logging multiprocessing pathlib queue random secrets select \
        ssl statistics test time tomllib typing unittest uuid wsgiref xml zoneinfo",
    hoists: true,
    shares_modules: true,
};

fn modules(package: &str) -> Vec<(String, Refers)> {
    known(MODULES, package).unwrap_or_else(|| {
        let mut modules = surely(package.replace('-', "_"));
        let has_namespace = package.split_once('-').is_some_and(|(first, _)| listed(NAMESPACES, first));
        modules.extend(has_namespace.then(|| (package.replace('-', "."), Refers::Yes)));
        modules.extend(stem(package, AFFIXES).map(|stem| (stem.replace('-', "_"), Refers::Perhaps)));
        modules
    })
}

fn imported(spot: &Spot) -> Vec<(String, Refers)> {
    if let Some(module) = string_after(spot, &["importlib.import_module", "import_module", "__import__"]) {
        return surely(module.to_lowercase());
    }
    let lead = before(spot).trim_end_matches([' ', '\t']);
    let starts_here = |name: &Option<String>| {
        lead.ends_with("from") || name.is_none() && (lead.ends_with("import") || lead.ends_with(','))
    };
    let imports =
        imports_at(spot).filter(|it| starts_here(&it.name) && it.module.split('.').next() == Some(spot.word()));
    let path = |module: &str, name: &Option<String>| {
        name.as_ref().map_or(module.to_owned(), |name| format!("{module}.{name}"))
    };
    imports.flat_map(|it| surely(path(&it.module, &it.name).to_lowercase())).collect()
}

/// Whether a module or package of this name is at the top of the project.
pub(super) fn is_local(spot: &Spot, scope: &str, module: &str) -> bool {
    let sources = spot.surface.contracts.values().map(|contract| contract.source.as_str());
    let paths = sources.chain([spot.path]).chain(spot.sources.paths().named(module));
    let inside =
        paths.filter_map(|path| if scope == "." { Some(path) } else { path.strip_prefix(scope)?.strip_prefix('/') });
    let mut rests = inside.filter_map(|path| path.trim_start_matches("src/").strip_prefix(module));
    rests.any(|rest| rest.starts_with('/') || rest == ".py")
}
