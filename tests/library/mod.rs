//! Holds the containers against simple models, on generated graphs, and checks that no node goes untested.
//! Tests of single nodes are graph files, in `tests/graphs/nodes`.

mod arrays;
mod coverage;
mod script;
mod sets;
