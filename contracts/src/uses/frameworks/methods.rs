//! The methods of query builders and ORMs, in any case convention.

use std::collections::HashMap;
use std::sync::LazyLock;

use crate::names::fold;
use crate::uses::site::BY_NAME;

/// What a method's first argument does to the query.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::uses) enum Opens {
    Nothing,
    /// Names a table, whatever it is called on.
    Table,
    /// Names a table if it is called on a client.
    TableOfClient,
    /// Names a table if it is one's name, as the first argument of a test's factory does.
    Factory,
    Join,
    Alias,
}

/// Which arguments name columns.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::uses) enum Positions {
    None,
    First,
    AfterFirst,
    All,
}

/// A method whose result is still about the rows it was called on.
#[derive(Debug)]
pub(in crate::uses) struct Method {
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

const fn telling(method: Method) -> Method {
    Method { is_telling: true, ..method }
}

const METHODS: &[Method] = {
    use Opens::{Alias, Factory, Join, Nothing, Table, TableOfClient};
    use Positions::{AfterFirst, All, First, None};
    &[
        telling(method(
            "findMany findFirst findUnique findFirstOrThrow findUniqueOrThrow createMany createManyAndReturn \
             updateMany updateManyAndReturn deleteMany findByPk findAndCountAll findOrCreate bulkCreate filter_by \
             get_or_create update_or_create find_or_create_by find_or_initialize_by first_or_create firstOrNew \
             update_all update_columns insert_all upsert_all assign_attributes update_attributes forceFill",
            Nothing,
            None,
            All,
        )),
        telling(method(
            "select_related prefetch_related values_list only defer bulk_update refresh_from_db latest earliest \
             includes preload eager_load",
            Nothing,
            All,
            All,
        )),
        method(
            "find findOne findAll findBy findOneBy findOneOrFail findOneByOrFail findAndCount countBy existsBy exists \
             insert upsert delete destroy save new fill fromPartial fromJSON get_by get_object_or_404 \
             get_list_or_404 exclude model",
            TableOfClient,
            None,
            All,
        ),
        method(
            "create build create_list build_list build_stubbed attributes_for Fabricate require make",
            Factory,
            None,
            All,
        ),
        method(
            "from into table selectFrom insertInto updateTable deleteFrom replaceInto mergeInto getRepository \
             alterTable select_from hasOne hasMany belongsTo belongsToMany hasManyThrough hasOneThrough morphOne morphMany \
             morphToMany",
            Table,
            None,
            None,
        ),
        method(
            "bulkInsert bulkUpdate bulkDelete batchInsert assertDatabaseHas assertDatabaseMissing",
            Table,
            None,
            AfterFirst,
        ),
        method(
            "join innerJoin leftJoin rightJoin fullJoin crossJoin leftOuterJoin rightOuterJoin fullOuterJoin \
             leftJoinAndSelect innerJoinAndSelect joins left_joins left_outer_joins outerjoin",
            Join,
            AfterFirst,
            None,
        ),
        method("update", TableOfClient, First, All),
        method("createQueryBuilder", Alias, None, None),
        method(
            "where or andWhere orWhere whereNot orWhereNot whereIn orWhereIn whereNotIn whereNull orWhereNull \
             whereNotNull orWhereNotNull whereBetween whereLike whereILike orWhereLike orWhereILike whereRaw whereDate \
             firstWhere whereHas andWhereRaw orWhereRaw having havingRaw addOrderBy orderByRaw orderByDesc groupByRaw \
             addGroupBy addSelect selectRaw set get increment decrement toggle touch count countDistinct sum avg \
             average min max minimum maximum eq neq gt gte lt lte like ilike is in not contains textSearch match ref \
             eb getDataValue setDataValue getAttribute setAttribute read_attribute write_attribute update_attribute \
             update_column isDirty filter rewhere sortBy keyBy \
             label text_field text_area check_box checkbox hidden_field number_field email_field password_field \
             url_field date_field datetime_field radio_button collection_select file_field input input_field",
            Nothing,
            First,
            First,
        ),
        method("groupBy group merge order orderBy reorder permit updates", Nothing, All, All),
        method(
            "select returning first column columns distinct distinctOn onConflict whereRef on andOn orOn onRef pluck \
             pick slice with load omit validates validates_presence_of validate_presence_of validates_uniqueness_of validates_length_of \
             validates_inclusion_of validates_numericality_of normalizes encrypts serialize enum",
            Nothing,
            All,
            None,
        ),
        method("values", Nothing, All, First),
        method("patch doUpdateSet onConflictDoUpdate onDuplicateKeyUpdate push unshift", Nothing, None, First),
        method(
            "limit offset take skip range single maybeSingle execute executeTakeFirst executeTakeFirstOrThrow \
             selectAll returningAll getOne getOneOrFail getMany query findById withGraphFetched transacting newSelect newUpdate newDelete withContext \
             forUpdate clone modify unscoped reload toJSON all findLast sort toSorted reverse annotate aggregate \
             concat at pop shift catch finally $dynamic throwOnError returns last one one_or_none fetch_one fetch_all fetch_optional bind scalar scalars scalar_one scalar_one_or_none unique \
             options select_for_update using none iterator paginate page findOrFail firstOrFail fresh refresh factory \
             newQuery withTrashed get_result get_results firstOrDefault firstOrDefaultAsync singleOrDefault asNoTracking",
            Nothing,
            None,
            None,
        ),
    ]
};

impl Method {
    pub fn named(name: &str) -> Option<&'static Self> {
        static BY_FOLDED_NAME: LazyLock<HashMap<String, &Method>> = LazyLock::new(|| {
            let names = |method: &'static Method| method.names.split_whitespace().map(move |name| (fold(name), method));
            METHODS.iter().rev().flat_map(names).collect()
        });
        // Only in snake case are these Django's own.
        let name = if matches!(name, "create_user" | "create_superuser") { "get_or_create" } else { name };
        BY_FOLDED_NAME.get(&fold(name)).copied()
    }
}

impl Positions {
    pub fn include(self, index: usize) -> bool {
        match self {
            Self::None => false,
            Self::First => index == 0 || index == BY_NAME,
            Self::AfterFirst => index > 0,
            Self::All => true,
        }
    }
}
