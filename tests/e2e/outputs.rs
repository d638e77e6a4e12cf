//! What becomes of output files and pipes, tried through a shell.

use std::fs;
use std::process::Command;

use tempfile::TempDir;

/// Runs `script` in a new folder that has the model `m.pnml`, with the binary as `$S`. Gives all that it prints.
fn shell(script: &str) -> String {
    let folder = TempDir::new().unwrap();
    fs::copy("models/pnml/two-locks.pnml", folder.path().join("m.pnml")).unwrap();
    let mut command = Command::new("sh");
    command.args(["-c", &format!("exec 2>&1; {script}")]).env("S", env!("CARGO_BIN_EXE_statewave"));
    String::from_utf8(command.current_dir(&folder).output().unwrap().stdout).unwrap()
}

#[test]
fn no_input_is_overwritten_under_any_name() {
    let diagram = r"printf '@startuml\n!include m.pnml\n@enduml\n' > d.puml";
    let package = r#"echo '<Model><import href="in.uml#x"/></Model>' > u.uml; ln m.pnml in.uml"#;
    for command in [
        "$S check m.pnml --junit ../${PWD##*/}/m.pnml",
        "ln -s m.pnml link; $S check m.pnml --sarif link",
        "ln m.pnml hard; $S export m.pnml --format murphi -o hard",
        "$S check - --report m.pnml < m.pnml",
        "$S check . --junit m.pnml",
        "$S check missing --properties m.pnml --junit m.pnml",
        "$S check missing --instance m.pnml --junit m.pnml",
        "$S minimize m.pnml --equivalence strong -o m.pnml",
        "$S contain a b --map m.pnml --sarif m.pnml",
        "$S bench m.pnml --csv m.pnml",
        &format!("{diagram}; $S check d.puml --junit m.pnml"),
        &format!("{package}; $S check u.uml --junit in.uml"),
    ] {
        let output = shell(&format!("cp m.pnml .kept; {command}; echo code $?; cmp m.pnml .kept"));
        assert!(output.ends_with("would be overwritten; choose another name\ncode 2\n"), "{command}: {output}");
    }
}

#[test]
fn a_bad_output_is_refused_before_the_search() {
    for (command, cause) in [
        ("$S check m.pnml --junit out --sarif ./out", "a file of their own"),
        ("ln -s out link; $S check m.pnml --report out --sarif link", "a file of their own"),
        ("$S check m.pnml --junit - --sarif /dev/stdout", "a file of their own"),
        ("$S bench m.pnml --csv out --report out", "a file of their own"),
        ("$S check m.pnml --junit no/out", "its folder does not exist"),
        ("$S check m.pnml --junit out/", "is a folder"),
        ("$S check m.pnml --junit m.pnml/out", "cannot be written"),
        ("ln -s loop loop; $S check m.pnml --junit loop", "cannot be written"),
    ] {
        let output = shell(&format!("{command}; echo code $?; test -e out && echo made"));
        assert!(output.contains(cause) && output.ends_with("code 2\n") && output.lines().count() == 2, "{output}");
    }
}

#[test]
fn links_permissions_and_open_files_are_kept() {
    let export = "$S export m.pnml --format murphi";
    let script = format!(
        "umask 022; {export} > expected; echo old > private; chmod 600 private; ln -s private link; ln -s new dangling
        {export} -o link; {export} -o dangling; cmp private expected; cmp new expected
        test -L link -a -L dangling || echo replaced; ls -l new private | cut -c1-10
        (echo first; {export} -o /dev/stdout; {export} -o /dev/fd/3 3>&1) >> log; (echo first; cat expected expected) | cmp - log
        mkfifo pipe; cmp pipe expected & {export} -o pipe; wait; ls -A | wc -l | tr -d ' '"
    );
    assert_eq!(shell(&script), "-rw-r--r--\n-rw-------\n8\n");
}

#[test]
fn a_failed_write_leaves_the_old_file() {
    let script = "echo old > out; (trap '' XFSZ; ulimit -f 1; $S check m.pnml --report out >/dev/null); cat out; ls -A";
    let output = shell(script);
    assert!(
        output.starts_with("error: out: cannot be written") && output.ends_with("\nold\nm.pnml\nout\n"),
        "{output}"
    );
}

#[test]
fn a_report_in_a_checked_folder_can_be_written_again() {
    assert_eq!(shell("for run in 1 2; do $S check . --junit j.xml --sarif s.json >/dev/null; echo $?; done"), "1\n1\n");
}

#[test]
fn closed_pipes_change_no_exit_code() {
    let (net, diagram) = ("models/pnml/two-locks.pnml", "models/activities/order.puml");
    for (arguments, code) in [
        (&["check", net, "missing"][..], 2),
        (&["check", net, "--json"], 1),
        (&["check", net, "--sarif", "-"], 1),
        (&["contain", diagram, diagram], 0),
        (&["explore", net, "--max-states", "1"], 3),
        (&["export", net, "--format", "promela", "-o", "/dev/stdout"], 0),
        (&["bench", net, "--engine", "cpu", "--runs", "1"], 0),
        (&["compare", net, net, "--equivalence", "strong"], 0),
        (&["minimize", net, "--equivalence", "strong", "-o", "-"], 0),
        (&["export", net, "--format", "dot"], 0),
        (&["devices"], 0),
        (&["completions", "bash"], 0),
        (&["man"], 0),
        (&["--help"], 0),
        (&["--no-such-option"], 2),
    ] {
        let closed = || std::io::pipe().unwrap().1;
        let mut command = Command::new(env!("CARGO_BIN_EXE_statewave"));
        let status = command.args(arguments).stdout(closed()).stderr(closed()).status().unwrap();
        assert_eq!(status.code(), Some(code), "{arguments:?}");
    }
}

#[test]
fn the_time_limit_and_ctrl_c_end_a_file_that_is_never_read_to_its_end() {
    let check = "mkfifo endless; $S check m.pnml endless later.pnml --junit j.xml";
    let tally = "echo code $?; grep -c 'type=.incomplete' j.xml";
    // The pipe opens for writing once the command reads from it, which is after its first search.
    let interrupt = format!("{} & exec 3> endless; kill -INT $!; wait $!", check.replace("; ", "\n"));
    for (script, cause) in [(format!("{check} --timeout 1"), "time limit has passed"), (interrupt, "was interrupted")] {
        let output = shell(&format!("{script}; {tally}"));
        let open = if output.contains("violated    m.pnml") { "code 1\n2\n" } else { "code 3\n3\n" };
        assert!(output.contains(cause) && output.contains("incomplete  endless") && output.ends_with(open), "{output}");
    }
}

#[test]
fn the_time_limit_ends_a_benchmark_that_is_still_reading() {
    let output = shell("mkfifo endless; $S bench endless --timeout 0; echo code $?");
    assert!(output.contains("time limit has passed") && output.ends_with("code 3\n"), "{output}");
}
