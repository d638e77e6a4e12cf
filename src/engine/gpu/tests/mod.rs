//! Tests of the GPU engine that need its internals. `tests/e2e/engines` compares whole searches with the interpreter.

mod store;
mod translation;
