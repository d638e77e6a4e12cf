//! Each construct with its runs or verdicts, model-labelled from UML 2.5.1, chapters 15 and 16.

mod blocks;
mod control;
mod notations;
mod objects;
mod pictures;
mod random;
mod sketch;
mod soundness;
mod structures;
