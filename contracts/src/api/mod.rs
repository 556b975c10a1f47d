//! What APIs offer: types with their members, and routes.

pub(crate) mod routes;
pub(crate) mod shapes;

pub(crate) use routes::{Route, Routes};
pub(crate) use shapes::{Shape, Shapes};
