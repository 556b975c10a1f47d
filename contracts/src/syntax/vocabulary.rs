//! The kinds of node, and the parts that a node can play in its parent.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Form {
    /// An identifier, with any sigil.
    Name,
    /// An entry that is both a key and a variable: the `email` of `{ email }`.
    Shorthand,
    This,
    Null,
    /// A string or a symbol. Its children are its [`Form::Hole`]s.
    Text,
    Hole,
    Comment,
    /// Text between tags, or a regular expression.
    Markup,
    /// An opening tag: `Name`, then its attributes as [`Form::Pair`]s.
    Tag,
    /// `Object` and `Name`, joined by a dot, an arrow or colons.
    Member,
    /// `Object[Name]`.
    Index,
    /// `Callee`, or `Object` and `Name`; then `TypeArguments`, `Arguments` and `Block`.
    Call,
    /// `Type`, with `Arguments` or a `Body` that is a [`Form::Map`].
    New,
    /// Named arguments are [`Form::Pair`]s.
    Arguments,
    /// A literal or a pattern with keys. `Type`, where a pattern names one.
    Map,
    List,
    /// `Name` and `Value`.
    Pair,
    Spread,
    /// Declares `Name`, which may be a pattern, with a `Type` and a `Value`.
    Let,
    /// Gives `Value` to `Name`, which may be any expression.
    Assign,
    /// A list of [`Form::Parameter`]s and bare names.
    Parameters,
    Parameter,
    /// `Receiver`, `Name`, `Parameters`, the `Type` that it returns, and `Body`.
    Function,
    /// `Name`, `Bases` and `Body`.
    Class,
    Enum,
    /// Adds the methods in `Body` to `Type`.
    Extension,
    /// Gives `Type` a `Name`.
    Alias,
    /// The body of a type.
    Shape,
    /// `Name`, `Type` and `Value`.
    Field,
    /// Holds declarations, and may hold the `Type` or the decorators that they share.
    Group,
    /// Statements that share a scope.
    Block,
    /// Gives `Name` each element of `Value`, in `Body` or else in its parent.
    Loop,
    /// A list of its `Body`, for each element of its [`Form::Loop`].
    Comprehension,
    /// `Value` as `Type`.
    Cast,
    /// One of its children other than the `Condition`.
    Choice,
    Binary,
    Return,
    /// `Name` with `TypeArguments`.
    Generic,
    /// Any or all of its children, as types.
    Union,
    /// A list or map of its last child, as a type.
    Collection,
    Decorator,
    /// An import. Its parts are in [`super::File::imports`].
    Directive,
    Other,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Name,
    Value,
    Type,
    Object,
    Callee,
    Arguments,
    TypeArguments,
    Block,
    Receiver,
    Parameters,
    Bases,
    Body,
    Condition,
    None,
}

/// Each role with its own name, and the fields of any grammar that play it unless a language says otherwise.
pub(super) const ROLES: &[(Role, &str, &str)] = &[
    (Role::Name, "Name", "name key left pattern property field attribute method index subscript"),
    (Role::Value, "Value", "value right default_value"),
    (Role::Type, "Type", "type return_type returns result constructor"),
    (Role::Object, "Object", "object operand scope"),
    (Role::Callee, "Callee", "function"),
    (Role::Arguments, "Arguments", "arguments"),
    (Role::TypeArguments, "TypeArguments", "type_arguments"),
    (Role::Block, "Block", "block"),
    (Role::Receiver, "Receiver", "receiver"),
    (Role::Parameters, "Parameters", "parameters parameter"),
    (Role::Bases, "Bases", "superclass superclasses interfaces"),
    (Role::Body, "Body", "body"),
    (Role::Condition, "Condition", "condition"),
];
