use super::{START, losses};
use crate::reading::members;

const TIDIED: [&str; 4] =
    ["db.coupons -> vouchers", "db.invites Dropped", "db.users.email -> contact", "db.users.nickname Dropped"];

#[test]
fn each_builder_renames_and_drops() {
    let knex = "const USERS = 'users';
        exports.up = (knex) => knex.schema
          .alterTable(USERS, (t) => { t.renameColumn('email', 'mail'); t.dropColumns('nickname'); t.dropIndex('id'); })
          .raw('ALTER TABLE users RENAME COLUMN mail TO address')
          .table('users', function (t) { t.renameColumn('address', 'contact'); })
          .renameTable('coupons', 'vouchers').dropTableIfExists('invites');
        exports.down = (knex) => knex.schema.dropTable('teams');";
    let sequelize = "module.exports = { up: async (queryInterface) => {
          await queryInterface.renameColumn('users', 'email', 'contact');
          await queryInterface.removeColumn('users', 'nickname', { transaction });
          await queryInterface.renameTable('coupons', 'vouchers');
          await queryInterface.dropTable('invites');
        }, down: (queryInterface) => queryInterface.dropTable('teams') };";
    let typeorm = "export class Tidy implements MigrationInterface {
          async up(queryRunner: QueryRunner) {
            await queryRunner.changeColumn('users', 'email', new TableColumn({ name: 'contact', type: 'text' }));
            await queryRunner.dropColumns('users', ['nickname']);
            await queryRunner.query(`ALTER TABLE \"coupons\" RENAME TO \"vouchers\"`);
            await queryRunner.query('DROP TABLE \\`invites\\`');
          }
          async down(queryRunner: QueryRunner) { await this.clear(queryRunner); }
          async clear(queryRunner: QueryRunner) { await queryRunner.dropTable('teams'); }
        }";
    let kysely = "export async function up(db: Kysely<any>) {
          await db.schema.alterTable('users').renameColumn('email', 'contact').dropColumn('nickname').execute();
          await db.schema.alterTable('coupons').renameTo('vouchers').execute();
          await db.schema.dropTable('invites').ifExists().execute();
        }";
    let laravel = "<?php return new class extends Migration {
          public function up(): void {
            Schema::table('users', function (Blueprint $table) {
              $table->renameColumn('email', 'contact');
              $table->dropColumn(['nickname']);
              $table->dropForeign(['team_id']);
            });
            Schema::connection('main')->rename('coupons', 'vouchers');
            DB::statement('DROP TABLE invites');
          }
          public function down(): void { Schema::dropIfExists('teams'); }
        };";
    for (extension, code) in [("js", knex), ("js", sequelize), ("ts", typeorm), ("ts", kysely), ("php", laravel)] {
        assert_eq!(losses(&[START], &[(&format!("migrations/0002_tidy.{extension}"), code)]), TIDIED, "{code}");
    }
}

#[test]
fn a_blueprint_declares_columns_with_its_shorthands() {
    let code = "<?php Schema::create('posts', function (Blueprint $table) {
          $table->id();
          $table->foreignId('user_id')->nullable()->constrained();
          $table->string('title', 80)->index();
          $table->enum('state', ['draft', 'live']);
          $table->morphs('owner');
          $table->softDeletes();
          $table->rememberToken();
          $table->index('title');
        });
        Schema::table('posts', fn (Blueprint $t) => $t->text('title')->nullable()->change());
        Schema::table('posts', fn (Blueprint $t) => $t->dropRememberToken());";
    let files = [START, ("migrations/0002_posts.php", code)];
    let expected = [
        "id: bigincrements not null",
        "user_id: foreignid -> db.users",
        "title: text",
        "state: enum not null -> db.posts_state",
        "owner_type: string not null",
        "owner_id: unsignedbiginteger not null",
        "deleted_at: timestamp",
    ];
    assert_eq!(members(&files, "db.posts"), expected);
    assert_eq!(members(&files, "db.posts_state"), ["draft: enum value", "live: enum value"]);
}

#[test]
fn each_builder_creates_a_table() {
    for code in [
        "knex.schema.createTable('posts', t => { t.uuid('by').notNullable(); t.foreign('by').references('users.id'); t.text('body'); })",
        "db.schema.createTable('posts').addColumn('by', 'uuid', (c) => c.references('users.id').notNull()).addColumn('body', 'text')",
        "queryInterface.createTable('posts', { by: { type: S.UUID, allowNull: false, references: { model: 'users' } }, body: S.TEXT })",
        "pgm.createTable('posts', { by: { type: 'uuid', notNull: true, references: 'users' }, body: 'text' })",
    ] {
        let found = members(&[START, ("migrations/0002_posts.js", code)], "db.posts");
        assert_eq!(found, ["by: uuid not null -> db.users", "body: text"], "{code}");
    }
}
