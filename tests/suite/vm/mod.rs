//! The interpreter, folding and the symmetry proof, from source text and without the search.

mod choices;
mod errors;
mod folding;
mod language;
mod limits;
mod proof;
mod sandbox;
mod settings;
