//! Names stay text in everything that is written.

use std::fs;

use serde_json::Value;
use statewave::report::export::FORMATS;
use tempfile::TempDir;

use crate::command::{Run, run, text};

/// Ends every kind of quoting and comment, and then says `EVIL` where that would be markup or code.
const NAME: &str =
    "=1+1 &quot;'&gt;]]&gt;--&gt;*/ EVIL &lt;/script&gt;&lt;EVIL/&gt;&#10;EVIL&#x9B;2J&#x7F;&#x202E;[a](1){0}\\";

fn diagram() -> String {
    format!(
        r#"<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL"><process id="p" name="{NAME}">
          <laneSet><lane name="{NAME}"><flowNodeRef>task</flowNodeRef></lane></laneSet>
          <exclusiveGateway id="split" name="{NAME}?"/><task id="task" name="{NAME}"/><parallelGateway id="j{NAME}"/>
          <sequenceFlow id="a{NAME}" name="{NAME}" sourceRef="split" targetRef="task"/>
          <sequenceFlow id="b" sourceRef="task" targetRef="j{NAME}"/><sequenceFlow id="c" sourceRef="split" targetRef="j{NAME}"/>
          <sequenceFlow id="nowhere{NAME}" sourceRef="task"/>
        </process></definitions>"#
    )
}

struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        let folder = Self(TempDir::new().unwrap());
        fs::write(folder.path("m.bpmn"), diagram()).unwrap();
        folder
    }

    fn path(&self, name: &str) -> String {
        text(&self.0.path().join(name)).into()
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Runs a command line in which each word with a dot is a file of the folder.
    fn run(&self, line: &str) -> Run {
        let words: Vec<_> =
            line.split(' ').map(|it| if it.contains('.') { self.path(it) } else { it.into() }).collect();
        let ran = run(&Vec::from_iter(words.iter().map(String::as_str)));
        assert_cannot_steer(&ran.stdout);
        assert_cannot_steer(&ran.stderr);
        ran
    }
}

#[track_caller]
fn assert_cannot_steer(output: &str) {
    let steers = |letter: char| (letter.is_control() && !"\n\t".contains(letter)) || letter == '\u{202e}';
    assert!(!output.contains(steers) && !output.contains("\nEVIL"), "{output:?}");
}

#[test]
fn in_results_pages_pictures_and_files_for_ci() {
    let folder = Folder::new();
    let files = "--report r.html --svg p.svg --coloured c.bpmn --junit j.xml --sarif s.json";
    assert!(folder.run(&format!("check m.bpmn {files}")).exits(1).stdout.contains("<EVIL/>"));
    assert!(folder.run("check m.bpmn --json").json().to_string().contains("\u{9b}2J"), "JSON keeps every letter");
    folder.run("check m.bpmn --select other").exits(2);
    fs::write(folder.path("low.bpmn"), diagram().replace(r#"<task id="task" name=""#, r#"<task id="task" name="x"#))
        .unwrap();
    folder.run("contain m.bpmn low.bpmn --report k.html --junit k.xml").exits(1);
    for file in ["p.svg", "c.bpmn", "j.xml", "k.xml"].map(|name| folder.read(name)) {
        let document = roxmltree::Document::parse(&file).unwrap();
        assert!(file.contains("EVIL") && document.descendants().all(|node| node.tag_name().name() != "EVIL"));
    }
    for page in ["r.html", "k.html"].map(|name| folder.read(name)) {
        assert!(page.contains("EVIL") && !page.contains("<EVIL") && !page.contains("=1+1 \"'>"));
    }
    ["j.xml", "k.xml", "s.json"].iter().for_each(|name| assert_cannot_steer(&folder.read(name)));
    let sarif: Value = serde_json::from_str(&folder.read("s.json")).unwrap();
    assert!(sarif["runs"][0]["results"][0]["message"]["text"].as_str().unwrap().contains(r"\[a\](1){{0}}\\"));
}

#[test]
fn in_every_export() {
    let folder = Folder::new();
    for format in FORMATS {
        folder.run(&format!("export m.bpmn --format {} -o out.txt", format.name)).exits(0);
        let bytes = fs::read(folder.path("out.txt")).unwrap();
        let export = String::from_utf8_lossy(&bytes);
        assert!(export.contains("EVIL") && !export.contains("\nEVIL"), "{}: {export}", format.name);
        assert!(!export.contains(['\u{9b}', '\u{202e}']), "{}: {export}", format.name);
        // Only these two have comments that end within a line.
        assert!(!(["promela", "murphi"].contains(&format.name) && export.contains("*/ EVIL")), "{export}");
    }
}

#[test]
fn in_the_tables_of_a_benchmark() {
    let folder = Folder::new();
    let name = "=1+1,'&amp;.bpmn";
    fs::rename(folder.path("m.bpmn"), folder.path(name)).unwrap();
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_statewave"));
    command.args(["bench", name, "--engine", "cpu", "--runs", "1", "--csv", "b.csv", "--report", "b.html"]);
    assert!(command.current_dir(&folder.0).output().unwrap().status.success());
    let rows = folder.read("b.csv");
    let row = csv::Reader::from_reader(rows.as_bytes()).records().next().unwrap().unwrap();
    assert_eq!(row[0], format!("'{name}"));
    assert!(folder.read("b.html").contains("&amp;amp;.bpmn"));
}

#[test]
fn in_shaders() {
    if !crate::adapter::has_adapter() {
        return;
    }
    let folder = Folder::new();
    let states =
        |engine| folder.run(&format!("explore m.bpmn --json --engine {engine}")).exits(0).json()["states"].take();
    assert_eq!(states("gpu"), states("cpu"));
}

#[test]
fn accents_match_however_they_are_stored_and_a_wrong_encoding_is_named() {
    let folder = Folder::new();
    let activity = |name: &[u8]| [b"@startuml\nstart\n:", name, b";\nstop\n@enduml"].concat();
    for (file, name) in
        [("joined.puml", "Prüfe".as_bytes()), ("apart.puml", "Pru\u{308}fe".as_bytes()), ("ansi.puml", b"Pr\xfcfe")]
    {
        fs::write(folder.path(file), activity(name)).unwrap();
    }
    folder.run("contain joined.puml apart.puml").exits(0);
    folder.run("check apart.puml --reach Prüfe").exits(0);
    folder.run("check joined.puml --reach \"Pru\u{308}fe\"").exits(0);
    assert!(folder.run("check ansi.puml").exits(2).stderr.contains("ansi.puml:3:4: is not valid UTF-8"));
}
