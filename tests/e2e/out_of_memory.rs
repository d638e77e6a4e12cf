//! Running out of memory gives exit 3 and names its cause, in every command.

use std::fs;
use std::process::Command;

use tempfile::TempDir;

use crate::adapter::has_adapter;
use crate::command::{Run, philosophers};

/// A directory with models, in which commands run under a limit on their address space.
struct Fixture {
    directory: TempDir,
    /// The address space in which the binary starts, in MiB. It depends on the build profile.
    baseline_mebibytes: usize,
}

impl Fixture {
    fn new() -> Self {
        let directory = TempDir::new().unwrap();
        fs::write(directory.path().join("large.dve"), philosophers(16)).unwrap();
        fs::write(directory.path().join("medium.dve"), philosophers(10)).unwrap();
        fs::copy("models/pnml/two-locks.pnml", directory.path().join("violated.pnml")).unwrap();
        let mut fixture = Self { directory, baseline_mebibytes: 0 };
        let starts = |mebibytes: &usize| fixture.run_limited(*mebibytes, "--version").code == 0;
        fixture.baseline_mebibytes = (8..512).step_by(4).find(starts).expect("the binary starts within 512 MiB");
        fixture
    }

    /// Runs the binary with the shell words `arguments` and `extra_mebibytes` of address space beyond the baseline.
    fn run_limited(&self, extra_mebibytes: usize, arguments: &str) -> Run {
        let script =
            format!("ulimit -c 0; ulimit -v {}; \"$0\" {arguments}", (self.baseline_mebibytes + extra_mebibytes) << 10);
        let mut command = Command::new("sh");
        command.args(["-c", &script, env!("CARGO_BIN_EXE_statewave")]).current_dir(&self.directory);
        let output = command.output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Run { code: output.status.code().unwrap_or(-1), stdout, stderr }
    }
}

#[track_caller]
fn assert_out_of_memory(run: &Run, arguments: &str) {
    let context = format!("{arguments}: {}", run.stderr);
    assert_eq!(run.code, 3, "{context}");
    assert!(run.stderr.contains("out of memory") && !run.stderr.contains("panicked"), "{context}");
    if arguments.contains("--json") {
        assert_eq!(run.json()["complete"], false, "{context}");
    }
}

#[test]
fn every_search_ends_as_incomplete() {
    let fixture = Fixture::new();
    for arguments in [
        "explore large.dve --json",
        "explore large.dve --threads 64 --json",
        "check large.dve --ctl 'AG EF deadlock' --json",
        "compare medium.dve medium.dve --json",
        "minimize medium.dve --equivalence strong --json",
        "export large.dve --format aut",
    ] {
        for extra_mebibytes in [0, 12, 28] {
            assert_out_of_memory(&fixture.run_limited(extra_mebibytes, arguments), arguments);
        }
    }
}

#[test]
fn input_that_does_not_fit_is_incomplete() {
    let fixture = Fixture::new();
    for arguments in [
        "check /dev/zero --json",
        "check - < /dev/zero",
        "check violated.pnml --properties /dev/zero --json",
        "contain /dev/zero /dev/zero --json",
        "export /dev/zero --format promela",
        "bench /dev/zero",
    ] {
        assert_out_of_memory(&fixture.run_limited(40, arguments), arguments);
    }
}

#[test]
fn the_results_for_earlier_files_are_reported() {
    let fixture = Fixture::new();
    let run = fixture.run_limited(60, "check violated.pnml /dev/zero --json --junit junit.xml").exits(1);
    let files = &run.json()["files"];
    assert_eq!([&files[0]["verdict"], &files[1]["verdict"]], ["violated", "incomplete"]);
    assert!(fs::read_to_string(fixture.directory.path().join("junit.xml")).unwrap().contains("Out of memory"));
}

#[test]
fn a_gpu_driver_that_does_not_fit_is_not_reported_as_missing() {
    if !has_adapter() {
        return;
    }
    let fixture = Fixture::new();
    for arguments in ["devices --json", "explore large.dve --engine gpu --json"] {
        assert_out_of_memory(&fixture.run_limited(4, arguments), arguments);
    }
}
