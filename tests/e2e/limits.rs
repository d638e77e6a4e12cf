//! Small inputs that would unfold without end are refused, and circles of references end.

use std::fs;

use crate::command::{piped, run, text};

fn numbered(count: usize, piece: impl Fn(usize) -> String) -> String {
    (0..count).map(piece).collect()
}

#[track_caller]
fn assert_refused(model: &str, cause: &str) {
    let stderr = piped(&["check", "-"], model).exits(2).stderr;
    assert!(stderr.contains(cause), "{stderr}");
}

fn process(body: &str) -> String {
    format!("<definitions><process id='p'>{body}</process></definitions>")
}

#[test]
fn in_bpmn() {
    let instances =
        "<multiInstanceLoopCharacteristics><loopCardinality>4</loopCardinality></multiInstanceLoopCharacteristics>";
    let openings = format!("<subProcess id='s'>{instances}").repeat(8);
    let named = format!("{openings}<task id='{}'/>{}", "t".repeat(9000), "</subProcess>".repeat(8));
    assert_refused(&process(&named), "too large once its calls and instances are unfolded");
    let many = numbered(6, |at| format!("<process id='p{at}'>{named}</process>"));
    assert_refused(&format!("<definitions><process id='p'><task id='t'/></process>{many}</definitions>"), "together");
    let catch =
        |at| format!("<intermediateCatchEvent id='c{at}'><linkEventDefinition name='a'/></intermediateCatchEvent>");
    assert_refused(&process(&numbered(257, catch)), "more than 256 link catch events");
    let call =
        |at| format!("<process id='p{at}'><callActivity id='c{at}' calledElement='p{}'/></process>", (at + 1) % 99);
    assert_refused(&format!("<definitions>{}</definitions>", numbered(99, call)), "more than 64 levels deep");
}

#[test]
fn in_dve() {
    let system = |declarations: &str, transitions: &str| {
        format!("{declarations} process P {{ state s; init s; trans {transitions} s -> s {{}}; }} system async;")
    };
    assert_refused(&system(&format!("byte {}[65535];", "x".repeat(256)), ""), "longer than 255 bytes");
    assert_refused(&system(&format!("channel {{{}byte}} c;", "byte,".repeat(256)), ""), "at most 256 values");
    assert_refused(&system(&numbered(17, |at| format!("byte a{at}[65535];")), ""), "more than 1048576 variables");
    let sender = system("byte x; channel c;", &format!("s -> s {{ guard {}x; sync c!; }},", "x + ".repeat(9000)));
    let receiver = format!(
        "process Q {{ state s; init s; trans {} s -> s {{ effect x = 1; }}; }}",
        "s -> s { sync c?; },".repeat(1000)
    );
    assert_refused(&sender.replace("system", &(receiver + " system")), "more than 16000000 terms");
}

#[test]
fn in_pnml() {
    let places = numbered(2001, |at| format!("<place id='p{at}'/>"));
    let markings = numbered(2001, |at| format!("<marking><place idref='p{at}'>1</place></marking>"));
    assert_refused(
        &format!("<pnml><net>{places}<finalmarkings>{markings}</finalmarkings></net></pnml>"),
        "final markings",
    );
    assert_refused(
        &format!("<pnml><net>{}", "<page>".repeat(5000) + &"</page>".repeat(5000) + "</net></pnml>"),
        "nested",
    );
}

#[test]
fn in_plantuml() {
    let diagram = |body: String| format!("@startuml\n{body}\n@enduml");
    assert_refused(&diagram("!procedure p()\np()\np()\n!endprocedure\np()".into()), "nest more than 32 deep");
    let parameters = numbered(20_000, |at| format!("p{at},"));
    assert_refused(&diagram(format!("!define f({parameters}) {}\n:f(1);", "z ".repeat(20_000))), "grows past 32 MiB");
    let folder = tempfile::tempdir().unwrap();
    let [one, other] = ["one.puml", "other.puml"].map(|name| folder.path().join(name));
    fs::write(&one, diagram("start\n!include other.puml\nstop".into())).unwrap();
    fs::write(&other, ":work;\n!include one.puml\n!include_many other.puml").unwrap();
    run(&["check", text(&one)]).exits(0);
}

#[test]
fn in_formulas_and_no_message_quotes_a_whole_file() {
    let net = "models/pnml/readers-writer.pnml";
    let late = format!("F(writing == 1 && {} reading == 1)", "X ".repeat(100));
    assert!(run(&["check", net, "--ltl", &late]).exits(2).stderr.contains("automaton is too large"));
    let stderr = piped(&["check", net, "--properties", "-"], &"x".repeat(10_000)).exits(2).stderr;
    assert!(stderr.len() < 5000 && stderr.contains("nothing named"));
}
