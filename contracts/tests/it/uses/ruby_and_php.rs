use datum_contracts::Verdict::{Innocent, Stale};

use crate::support::{expect, shop};

#[test]
fn active_record() {
    let stale = [
        "User.where(email: a)",
        "User.active.where.not(:email => nil)",
        "User.find_by!(email: a)",
        "User.find_by_email(a)",
        "User.order('email desc')",
        "User.where('lower(email) = ?', a)",
        "User.pluck(:id, :email)",
        "json.extract! @user, :id, :email",
        "User.all.map(&:email)",
        "Invite.joins(:sender).where(users: { email: a })",
        "team.users.each { |u| mail(u.email) }",
        "class A\n  def a\n    @me = User.find(1)\n  end\n  def b = @me.email\nend",
        "class User < ApplicationRecord\n  validates :email, presence: true\nend",
        "class User < ApplicationRecord\n  scope :known, -> { where.not(email: nil) }\nend",
        "class User < ApplicationRecord\n  def label = \"<#{email}>\"\nend",
        "class User < ApplicationRecord\n  before_save :confirm, if: -> { email_changed? }\nend",
        "class Invite < ApplicationRecord\n  delegate :email, to: :sender\nend",
        "params.require(:user).permit(:nickname, :email)",
        "create(:user, email: 'a')",
        "FactoryBot.define do\n  factory :user do\n    email { 'a' }\n  end\nend",
        "describe 'a' do\n  let(:me) { create(:user) }\n  it { expect(me.email).to be }\nend",
        "User.where(<<~SQL)\n  email IS NULL\nSQL\n",
    ];
    expect(&shop(), "app/a.rb", Stale, &stale);
    let innocent = [
        "Invite.where(email: a).order(:email)",
        "User.joins(:invites).where(invites: { email: a })",
        "class Invite < ApplicationRecord\n  validates :email, presence: true\n  def to = email\nend",
        "class User < ApplicationRecord\n  def change(email)\n    self.contact_email = email\n  end\nend",
        "User.find_by(contact_email: params[:email])",
        "create(:invite, email: 'a') # the user's email",
        "factory :invite do\n  email { 'a' }\nend",
    ];
    expect(&shop(), "app/a.rb", Innocent, &innocent);
}

#[test]
fn eloquent() {
    let stale = [
        "<?php User::where('email', $a)->first();",
        "<?php User::query()->active()->orderBy('email');",
        "<?php User::create(['email' => $a]);",
        "<?php Invite::whereHas('sender', fn ($q) => $q->where('email', $a));",
        "<?php Invite::with('sender:id,email');",
        "<?php $rule = 'unique:users,email';",
        "<?php class A { function f() { $this->assertDatabaseHas('users', ['email' => $a]); } }",
        "<?php User::factory()->create(['email' => $a]);",
        "<?php DB::table('users')->whereNull('email');",
        "<?php $this->assertDatabaseHas('users', ['email' => $a]);",
        "<?php function f(User $who) { return \"to {$who->email}\"; }",
        "<?php foreach (User::all() as $key => $row) { send($row?->email); }",
        "<?php class User extends Model { protected $fillable = ['email']; }",
        "<?php class User extends Model { function scopeKnown($query) { return $query->whereNotNull('email'); } }",
        "<?php class A { function __construct(private User $who) {} function f() { return $this->who->getEmail(); } }",
    ];
    expect(&shop(), "app/A.php", Stale, &stale);
    let innocent = [
        "<?php Invite::where('email', $email)->first();",
        "<?php User::whereHas('invites', fn ($q) => $q->where('email', $a));",
        "<?php User::with('invites:id,email');",
        "<?php namespace App;\n\\Vendor\\Billing::create(['email' => $a]);",
        "<?php class User extends Model { function sent() { return $this->hasMany(Invite::class); } function f() { $this->sent()->pluck('email'); } }",
        "<?php $user->invites()->where('email', $a);",
        "<?php $user->getEmail($provider);",
        "<?php User::create(['contact_email' => $request->input('email')]);",
        "<?php class Invite extends Model { protected $fillable = ['email']; function to() { return $this->email; } }",
        "<?php $request->validate(['email' => 'required|email']);",
    ];
    expect(&shop(), "app/A.php", Innocent, &innocent);
}
