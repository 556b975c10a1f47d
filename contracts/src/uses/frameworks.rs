//! What libraries and habits of naming mean. Lists are separated by white space and ignore case.

use crate::text::listed;

/// Names for a connection or an ORM's root, whose properties are tables.
pub(super) const CLIENTS: &str = "prisma prismaClient db database knex trx tx transaction kysely supabase sequelize \
    models orm em entityManager manager dataSource drizzle queryInterface schema tables";
/// Types of a client, functions that return one, and properties that lead on from one.
pub(super) const CLIENT_TYPES: &str = "TransactionClient PrismaService SupabaseClient";
pub(super) const CLIENT_GETTERS: &str = "getDb getPrisma";
pub(super) const CLIENT_PARTS: &str = "query client $primary $replica";
/// Clients that are called with a table's name.
pub(super) const CALLABLE_CLIENTS: &str = "knex db trx tx database";
/// Methods that pass a client to a callback.
pub(super) const TRANSACTIONS: &str = "transaction $transaction";
/// Version ranges that point into the repository.
pub(super) const WORKSPACE_RANGES: &str = "* workspace file link";
/// Packages whose exports lead to this repository's own tables.
pub(super) const DATA_PACKAGES: &str = "@prisma/client .prisma/client knex kysely drizzle-orm sequelize \
    sequelize-typescript typeorm @nestjs/typeorm @mikro-orm/core objection pg pg-promise postgres mysql mysql2 \
    better-sqlite3 slonik";
/// Packages that hand back what they are given.
pub(super) const NEUTRAL_PACKAGES: &str = "react preact vue svelte solid-js lodash lodash-es ramda remeda swr zustand \
    react-redux react-query @tanstack/react-query react-router react-router-dom @remix-run/react";
/// A module path with one of these words is the repository's own, unless a manifest says otherwise.
pub(super) const OWN_MODULE_WORDS: &str = "db database prisma model models schema entities entity types lib src app \
    server shared common core utils services components store hooks generated repo workspace";
/// Modules that Node.js provides, so that removing a package of the same name may break nothing.
pub(super) const BUILT_IN_MODULES: &str = "assert buffer constants crypto domain events fs http https net os path \
    process punycode querystring readline stream string_decoder timers tty url util vm zlib";

/// Values from another system or layer. Nothing reached through them is one of our rows.
pub(super) const OUTSIDE: &str = "body payload headers params searchParams cookies env claims jwt decoded formData \
    fetch axios stripe octokit github gitlab slack discord clerk clerkClient auth0 okta cognito twilio resend \
    sendgrid mailchimp openai anthropic firebase firestore shopify hubspot intercom posthog analytics Sentry google \
    s3 redis trpc";
/// How the names of types for such values end.
pub(super) const WIRE_TYPES: &str = "body payload";
/// What is called on a route of an RPC client, whose path may read like a table and a column.
pub(super) const ROUTE_HOOKS: &str = "useQuery useSuspenseQuery useInfiniteQuery useMutation mutate queryOptions";
/// The parts of a client that are no tables.
pub(super) const CLIENT_SERVICES: &str = "auth storage functions realtime";
/// Objects that are no rows, though they may hold some.
pub(super) const NOT_ROWS: &str = "props state options opts config settings args argv flags errors touched styles \
    classes theme t i18n messages labels req request ctx context router route query z yup Joi faker window location";
/// The runtime's own objects, when nothing in the file declares the name.
pub(super) const GLOBALS: &str = "window document location navigator history process console globalThis module \
    exports Buffer Array Object Math Date Number String Symbol Intl Uint8Array";
/// Members that an object of this name has whether or not a table does.
const BUILT_IN_MEMBERS: &[(&str, &str)] = &[
    ("session", "user expires cookie"),
    ("event e ev evt", "type target key code data detail source origin body path headers"),
    ("target currentTarget element el node input", "name value type id title checked src href text"),
    ("field", "name value disabled ref"),
    ("file blob", "name size type path filename mimetype"),
    ("error err e", "name message code status stack cause"),
    ("response res resp", "status statusText body headers url type data text"),
    ("request req", "body headers method url path query params ip"),
    ("url uri", "host hostname port path pathname protocol search hash origin username password"),
];

/// Words before a noun that still mean one of its rows: `currentUser`.
pub(super) const ROW_PREFIXES: &str = "current existing new old updated created deleted saved found selected active \
    target other first last next prev previous db raw the my all each this loaded fetched inserted matching matched \
    filtered sorted parent child original test mock fake i t insert select full partial base prisma extended admin";
/// Words after a noun that still mean its rows or its table: `userRow`.
pub(super) const ROW_SUFFIXES: &str = "row rows record records entity entities model table list array item obj object \
    instance repo repository attributes type";
/// Words after a noun that mean something made from it: `userDto`.
pub(super) const LOOSE_SUFFIXES: &str = "data info details dto input result results response service store api query \
    update updates fields values schema map";
/// What follows a model's name in the types that an ORM generates.
pub(super) const GENERATED_SUFFIXES: &str = "CreateInput UpdateInput UncheckedCreateInput UncheckedUpdateInput \
    CreateManyInput UpdateManyMutationInput WhereInput WhereUniqueInput OrderByWithRelationInput Select Include Insert \
    Update GetPayload FindManyArgs FindFirstArgs FindUniqueArgs CreateArgs UpdateArgs CreationAttributes Delegate";
/// Words that end the noun in a name: `userWithPosts`, `findUserById`.
pub(super) const PREPOSITIONS: &str = "with without including by for from to in or";
/// Verbs of functions that return what they name: `getUser`.
pub(super) const FETCHING_VERBS: &str = "get find load fetch require create update upsert insert list use set save";

/// Generic types that stand for their last argument, and those that stand for their first.
pub(super) const KEYED_TYPES: &str = "Record Map";
pub(super) const WRAPPER_TYPES: &str = "Promise Array ReadonlyArray Set Partial Required Readonly NonNullable Awaited \
    Pick Omit Selectable Insertable Updateable InferSelectModel InferInsertModel InferModel InferAttributes Repository \
    EntityRepository SelectQueryBuilder DeepPartial FindOptionsWhere FindManyOptions FindOneOptions WhereOptions \
    ModelStatic Tables TablesInsert TablesUpdate Ref Maybe Nullable Observable ReturnType PropsWithChildren";
/// Types whose argument is the first parameter of a function.
pub(super) const COMPONENT_TYPES: &str = "FC FunctionComponent NextPage Component";
/// Properties that hold the rows of the thing they are on.
pub(super) const ROW_HOLDERS: &str = "rows data dataValues current value results $inferSelect $inferInsert Row Insert \
    Update _count _sum _avg _min _max fields";

/// Options of a call whose value names columns.
pub(super) const COLUMN_OPTIONS: &str = "where data select include omit orderBy cursor create update connect \
    connectOrCreate createMany updateMany upsert deleteMany disconnect set some every none is isNot AND OR NOT having \
    with columns defaults relations order attributes _count _sum _avg _min _max";
/// Those whose value has options of its own.
pub(super) const NESTED_CALLS: &str = "create update upsert connectOrCreate createMany updateMany";
/// Those whose value may be a function of the table.
pub(super) const CALLBACK_OPTIONS: &str = "where orderBy extras";
/// Those that only an ORM has, so that they confirm a guess.
pub(super) const TELLING_OPTIONS: &str = "where data select include orderBy";
/// Options whose value is a list of columns as strings.
pub(super) const COLUMN_LISTS: &str = "attributes exclude fields select by distinct order group onConflict \
    conflictPaths updateOnDuplicate returning";
/// Options that name a column as well as being keys of the call.
pub(super) const PLAIN_OPTIONS: &str = "skip take limit offset raw transaction distinct by count paranoid lock cache \
    group fields returning required as model";
/// Keys of a literal that say which table its other keys are about.
pub(super) const MODEL_OPTIONS: &str = "model association";

/// Methods that pass each element, or the value itself, to a callback.
pub(super) const ITERATORS: &str = "map flatMap forEach filter find findLast findIndex some every sort toSorted then";
/// Those whose result is what the callback returns.
pub(super) const MAPPERS: &str = "map flatMap then useMemo transaction $transaction";
/// Functions that return a list of results for a list of promises.
pub(super) const GATHERERS: &str = "all $transaction";
/// Methods whose literal gives the keys of the rows.
pub(super) const PROJECTIONS: &str = "select returning";
/// Functions that return their first argument.
pub(super) const IDENTITIES: &str = "all resolve freeze structuredClone useState useRef ref reactive";
/// Functions whose result has the shape of a validator or of outside text, rather than of a table.
pub(super) const PARSERS: &str = "parse parseAsync safeParse safeParseAsync validate validateSync validateAsync decode";
/// Keys under which a library's configuration holds the functions that the library calls.
pub(super) const CALLBACK_GROUPS: &str = "callbacks";
/// Methods that may name an alias of the select list in place of a column.
pub(super) const ALIAS_READERS: &str = "orderBy addOrderBy orderByRaw groupBy addGroupBy groupByRaw having havingRaw";
/// Functions that run SQL given as text.
pub(super) const SQL_RUNNERS: &str = "query execute exec raw unsafe prepare all get run one oneOrNone many manyOrNone \
    any sql $queryRaw $queryRawUnsafe $executeRaw $executeRawUnsafe";
/// Functions whose strings are for people.
pub(super) const PROSE_TAKERS: &str = "log info warn error debug trace it test describe t Error TypeError alert toast \
    Errorf Wrap Wrapf Fatalf Printf Println print warning  with_context context";

/// What a method's first argument does to the query.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Opens {
    Nothing,
    /// Names a table, whatever it is called on.
    Table,
    /// Names a table if it is called on a client.
    TableOfClient,
    Join,
    Alias,
}

/// Which arguments name columns.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Positions {
    None,
    First,
    AfterFirst,
    All,
}

/// A method whose result is still about the rows it was called on.
#[derive(Debug)]
pub(super) struct Method {
    names: &'static str,
    pub opens: Opens,
    pub strings: Positions,
    pub keys: Positions,
    /// Only ORMs have it, so that it confirms a guess about its receiver.
    pub is_telling: bool,
}

const fn method(names: &'static str, opens: Opens, strings: Positions, keys: Positions) -> Method {
    Method { names, opens, strings, keys, is_telling: false }
}

const METHODS: &[Method] = {
    use Opens::{Alias, Join, Nothing, Table, TableOfClient};
    use Positions::{AfterFirst, All, First, None};
    &[
        Method {
            is_telling: true,
            ..method(
                "findMany findFirst findUnique findFirstOrThrow findUniqueOrThrow createMany createManyAndReturn \
                 updateMany updateManyAndReturn deleteMany findByPk findAndCountAll findOrCreate bulkCreate",
                Nothing,
                None,
                All,
            )
        },
        method(
            "find findOne findAll findBy findOneBy findOneOrFail findOneByOrFail findAndCount countBy existsBy create \
             build insert update upsert delete destroy save aggregate",
            TableOfClient,
            None,
            All,
        ),
        method(
            "from into table selectFrom insertInto updateTable deleteFrom replaceInto mergeInto getRepository \
             alterTable",
            Table,
            None,
            None,
        ),
        method("bulkInsert bulkUpdate bulkDelete batchInsert", Table, None, AfterFirst),
        method(
            "join innerJoin leftJoin rightJoin fullJoin crossJoin leftOuterJoin rightOuterJoin fullOuterJoin \
             leftJoinAndSelect innerJoinAndSelect",
            Join,
            AfterFirst,
            None,
        ),
        method("createQueryBuilder", Alias, None, None),
        method(
            "where andWhere orWhere whereNot orWhereNot whereIn orWhereIn whereNotIn whereNull orWhereNull \
             whereNotNull orWhereNotNull whereBetween whereLike whereILike orWhereLike orWhereILike whereRaw \
             andWhereRaw orWhereRaw having havingRaw orderBy addOrderBy orderByRaw groupByRaw addGroupBy addSelect \
             set get increment decrement pluck count countDistinct sum avg min max eq neq gt gte lt lte like ilike \
             is in not contains order textSearch match ref eb getDataValue setDataValue",
            Nothing,
            First,
            First,
        ),
        method("groupBy merge", Nothing, All, All),
        method(
            "select returning first column columns distinct distinctOn onConflict whereRef on andOn orOn onRef",
            Nothing,
            All,
            None,
        ),
        method("values patch doUpdateSet onConflictDoUpdate onDuplicateKeyUpdate push unshift", Nothing, None, First),
        method(
            "limit offset take skip range single maybeSingle execute executeTakeFirst executeTakeFirstOrThrow \
             selectAll returningAll getOne getOneOrFail getMany query findById withGraphFetched transacting \
             forUpdate clone modify scope unscoped reload toJSON all filter findLast sort toSorted slice reverse \
             concat at pop shift catch finally $dynamic throwOnError returns",
            Nothing,
            None,
            None,
        ),
    ]
};

impl Method {
    pub fn named(name: &str) -> Option<&'static Self> {
        METHODS.iter().find(|method| listed(method.names, name))
    }
}

impl Positions {
    pub fn include(self, index: usize) -> bool {
        match self {
            Self::None => false,
            Self::First => index == 0,
            Self::AfterFirst => index > 0,
            Self::All => true,
        }
    }
}

/// Clients that return rows inside a result, and what such results have.
pub(super) const WRAPPING_CLIENTS: &str = "supabase";
pub(super) const RESULT_MEMBERS: &str = "status statusText error errors count total ok success message code headers";
/// What lists and pages of rows have.
pub(super) const LIST_MEMBERS: &str = "length data rows";

pub(super) fn is_built_in(receiver: &str, member: &str) -> bool {
    BUILT_IN_MEMBERS.iter().any(|(names, has)| listed(names, receiver) && listed(has, member))
}

/// `@scope/name` of `@scope/name/sub`, and `name` of `name/sub`.
pub(super) fn package_of(module: &str) -> &str {
    let parts = if module.starts_with(['@', '.']) { 2 } else { 1 };
    module.match_indices('/').nth(parts - 1).map_or(module, |(end, _)| &module[..end])
}
