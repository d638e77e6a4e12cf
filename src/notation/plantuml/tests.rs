use std::fs;

use super::text::plain;
use super::{Block, Kind, blocks};
use crate::input::{InputError, Source};

fn block(body: &str) -> Result<Block, InputError> {
    Ok(blocks(&Source::new("d.puml", format!("@startuml\n{body}\n@enduml")), &mut Vec::new())?.remove(0))
}

fn texts(block: &Block) -> Vec<&str> {
    block.lines.iter().map(|line| line.text.as_str()).collect()
}

#[test]
fn comments_and_decorations_are_dropped() {
    let body = "title **The** one\n' a\n/' b\nc '/\nskinparam x {\ny {\n}\n}\n<style>\nz\n</style>\nlegend top left\n\
        A -> C\nendlegend\nA -> B /' d '/ : it's\nnote over A\nA -> D\nend note\nnote left: e\nnote \"f\" as N\n\
        N .. A\nhide footbox\nnote -> title : hi";
    let block = block(body).unwrap();
    assert_eq!((block.name.as_str(), texts(&block)), ("The one", vec!["A -> B  : it's", "note -> title : hi"]));
    assert_eq!(block.lines[0].number, 16);
    assert_eq!(texts(&self::block(":Take a\nnote of it;").unwrap()), [":Take a", "note of it;"]);
    assert!(self::block("note left\nA -> B").unwrap_err().to_string().contains("d.puml:2:1: `note left` is never"));
}

#[test]
fn definitions_procedures_and_conditions_are_followed() {
    let body = "!define WHO Ann\n!define SAY(a, b) a -> b : hi\n!$n = 1 + 1\n!procedure $ask($x, $y=\"Bo\")\n$x -> $y\n\
        !endprocedure\nSAY(WHO, Cy)\n!if $n == 3\nno\n!elseif ($n > 1) && %not(%false())\n$ask(\"Di\")\n!else\nno\n!endif\n\
        !ifndef WHO\nno\n!endif";
    assert_eq!(texts(&block(body).unwrap()), ["Ann -> Cy : hi", "Di -> Bo"]);
    assert!(block("!procedure $p()\n$p()\n!endprocedure\n$p()").unwrap_err().cause.contains("nest more than"));
    assert!(block("!while 1\n!endwhile").unwrap_err().remedy.unwrap().contains("-preproc"));
}

#[test]
fn preprocessor_operators_have_precedence_and_associate_to_the_left() {
    for condition in
        ["2 > 1 == 1", "1 == 5 > 3", "9 - 3 - 2 == 4", "1 + 2 * 3 == 7", "1 + 2 + \"a\" == \"3a\"", "'a-b' != 'a'"]
    {
        assert_eq!(texts(&block(&format!("!if {condition}\nA -> B\n!endif")).unwrap()), ["A -> B"], "{condition}");
    }
}

#[test]
fn includes_are_local_and_may_form_a_cycle() {
    let folder = tempfile::tempdir().unwrap();
    let main =
        "@startuml\n!include part.iuml\n!include https://example.invalid/theme.puml\nB -> C\n@enduml\n@startuml two";
    fs::write(folder.path().join("main.puml"), main).unwrap();
    fs::write(folder.path().join("part.iuml"), "!include main.puml\n!include_many part.iuml\nA -> B").unwrap();
    let mut warnings = Vec::new();
    let found = blocks(&Source::open(folder.path().join("main.puml")).unwrap(), &mut warnings).unwrap();
    assert_eq!((texts(&found[0]), found[0].name.as_str()), (vec!["A -> B", "B -> C"], "main"));
    assert_eq!(found[1].name, "two");
    assert!(matches!(&warnings[..], [warning] if warning.contains("example.invalid")));
    assert!(block("A -> B\n!include absent-part.iuml").unwrap_err().cause.contains("cannot be included"));
}

#[test]
fn the_commands_decide_the_kind() {
    for (body, kind) in [
        ("start\nstop", Kind::Activity),
        ("start\nif (a[*]) then\n:Now\nactivate it;", Kind::Activity),
        (":state the case;", Kind::Activity),
        ("(*) --> \"A\"", Kind::LegacyActivity),
        ("[*] --> A", Kind::State),
        ("state A\nA --> B", Kind::State),
        ("A -> B : [*]", Kind::Sequence),
        ("actor A\n[-> A", Kind::Sequence),
        ("class A\nA --> B", Kind::Structure),
        (":User: --> (Pay)", Kind::Structure),
        ("", Kind::Other),
    ] {
        assert_eq!(block(body).unwrap().kind, kind, "{body}");
    }
}

#[test]
fn labels_lose_their_markup_and_keep_their_text() {
    assert_eq!(plain("<back:#F00>**Pay**</back>\\n\"\"a < b\"\" in List<T>"), "Pay a < b in List<T>");
}
