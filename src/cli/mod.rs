//! The command line. Each command has a file; the rest is what they share.

mod address_limit;
mod allocator;
mod batch;
mod bench;
mod check;
mod ci;
mod common;
mod compare;
mod console;
mod contain;
mod devices;
mod discovery;
mod draft;
mod exit;
mod explore;
mod export;
mod generate;
mod logging;
mod manual;
mod minimize;
mod models;
mod out_of_memory;
mod output;
mod pictures;
mod progress;
mod questions;
mod scenario;
mod search;
mod subjects;
mod tune;
mod values;
mod watch;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

pub use allocator::Allocator;

/// An exact state-space explorer and model checker for GPUs and all CPU cores.
#[derive(Parser)]
#[command(version, after_help = exit::HELP)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Decide properties: the ones you name, or else the notation's built-in ones
    Check(Box<check::Arguments>),
    /// Check that a detailed diagram keeps the behaviour of a high-level one, and say what to repair
    Contain(Box<contain::Arguments>),
    /// Decide whether two models behave alike, and say where they differ
    Compare(Box<compare::Arguments>),
    /// Find the smallest transition system that behaves like a model
    Minimize(minimize::Arguments),
    /// Visit every reachable state, and report counts
    Explore(explore::Arguments),
    /// Write a model in another tool's language, or its state graph
    Export(Box<export::Arguments>),
    /// Print a benchmark model of a given size
    Generate(generate::Arguments),
    /// Run the same models on the CPU and on each GPU, confirm equal counts, and compare the speed
    Bench(bench::Arguments),
    /// List the GPU adapters, and say which one is used
    Devices(devices::Arguments),
    /// Print a script that completes commands and options in a shell
    Completions(manual::CompletionArguments),
    /// Print the manual page, for `man -l -`
    Man(manual::ManArguments),
}

/// Runs the command that the process was started with.
pub fn run() -> ExitCode {
    address_limit::install_handlers();
    out_of_memory::initialize();
    logging::install_subscriber();
    crate::input::on_open(output::protect);
    let ended = match Arguments::parse().command {
        Command::Check(arguments) => check::run(&arguments),
        Command::Contain(arguments) => contain::run(&arguments),
        Command::Compare(arguments) => compare::run(&arguments),
        Command::Minimize(arguments) => minimize::run(&arguments),
        Command::Explore(arguments) => explore::run(&arguments),
        Command::Export(arguments) => export::run(&arguments),
        Command::Generate(arguments) => generate::run(&arguments),
        Command::Bench(arguments) => bench::run(&arguments),
        Command::Devices(arguments) => {
            address_limit::require_driver_memory();
            devices::run(&arguments)
        }
        Command::Completions(arguments) => manual::completions(&arguments, Arguments::command()),
        Command::Man(arguments) => manual::man(&arguments, Arguments::command()),
    };
    let exit = console::conclude(ended);
    if crate::engine::is_driver_thread_running() {
        exit.now();
    }
    exit.into()
}
