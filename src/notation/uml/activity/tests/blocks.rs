use super::sketch::xmi;
use crate::analysis::{self, Answer, CheckOptions, Verdict};
use crate::engine::Options;
use crate::input::Source;
use crate::model::Model;
use crate::notation::bpmn::tests::sketch::verdicts_of;
use crate::notation::testing::{check_defaults, check_ltl, model, search};
use crate::notation::{self, ReadOptions};
use crate::property::Property;

/// The words of a contract whose transitions are written `source,label,target`. Parameters in capitals are outputs.
fn contract(block: &str, transitions: &str) -> String {
    let mut text = format!(
        "<ownedBehavior·xmi:type='uml:StateMachine'·xmi:id='{block}-esm'> Pseudostate:{block}-off State:{block}-on "
    );
    let mut names = Vec::new();
    for transition in transitions.split(' ') {
        let [source, label, target] = *transition.split(',').collect::<Vec<_>>() else { panic!("{transition}") };
        text += &format!("<transition·name='{label}'·source='{block}-{source}'·target='{block}-{target}'/> ");
        names.extend(label.split(['/', '+', ';']).filter(|name| !name.is_empty()));
    }
    let direction = |name: &str| if name.starts_with(char::is_uppercase) { "out" } else { "in" };
    let parameters =
        names.iter().map(|name| format!("<ownedParameter·name='{name}'·direction='{}'/> ", direction(name)));
    format!("{text} </ownedBehavior> {}", parameters.collect::<String>())
}

/// A system in which `C` calls a block with these transitions.
fn system(content: &str, transitions: &str) -> Model {
    model(&create_system_text(content, transitions, "normal"))
}

/// The file of a [`system`], with the `shape` of `C`.
fn create_system_text(content: &str, transitions: &str, shape: &str) -> String {
    let block = contract("b", transitions);
    let sketch =
        format!("Activity:main{{ CallBehaviorAction:C,behavior=block {content} }} Activity:block{{ {block} }}");
    xmi(&format!("{sketch} <p:esm·base_StateMachine='b-esm'/> <p:Shape·aux1='{shape}'·base_Element='C'/>"))
}

/// A block with the input `go`, the output `Done` and these transitions.
fn block(content: &str, transitions: &str) -> Model {
    let nodes = "ActivityParameterNode:go,parameter=input <x·xmi:id='input'·name='go'/> ActivityParameterNode:Done";
    let sketch = format!("Activity:main{{ {} {nodes} {content} }}", contract("b", transitions));
    model(&xmi(&format!("{sketch} <p:esm·base_StateMachine='b-esm'/>")))
}

const TIMER: &str = "TimeEvent:delay AcceptEventAction:T{ <trigger·event='delay'/> }";

#[test]
fn a_step_carries_a_token_to_its_next_resting_place() {
    let model = system("i>A>B>C.go C.Done>D>z", "off,go/,on on,/Done,off");
    assert_eq!((search(&model).0, verdicts_of(&model).as_str()), (3, ""));
}

#[test]
fn a_called_block_takes_one_whole_transition_in_a_step() {
    let verdicts = |content, transitions| verdicts_of(&system(content, transitions));
    assert_eq!(verdicts("i>f>C.a f>C.b", "off,a+b/,off"), "");
    assert_eq!(verdicts("i>C.a", "off,a+b/,off"), "contracts-kept");
    assert_eq!(verdicts("i>f>C.a f>C.b", "off,a/,on on,b/,off"), "contracts-kept");
    assert_eq!(verdicts("i>C.a C.Ask>C.b", "off,a/,on on,/Ask;b,off"), "");
    assert_eq!(verdicts("i>C.a C.Ask>z", "off,a/,on on,/Ask;b,off"), "contracts-kept");
    assert_eq!(verdicts("i>C.a", "off,a/,on on,b/,off"), "deadlock-free");
    assert_eq!(verdicts("i>C.a", "off,a/,on on,/,off"), "");
}

#[test]
fn a_join_holds_tokens_between_steps() {
    assert_eq!(verdicts_of(&system(&format!("{TIMER} i>f>T>j f>j>C.go"), "off,go/,off")), "");
    assert_eq!(verdicts_of(&system("i>d>j d>A>j>C.go", "off,go/,off")), "deadlock-free");
}

#[test]
fn a_block_keeps_its_own_contract() {
    assert_eq!(verdicts_of(&block("go>A>Done", "off,go/Done,off")), "");
    assert_eq!(verdicts_of(&block("go>d>Done d>z", "off,go/Done,off")), "contracts-kept");
    assert_eq!(verdicts_of(&block(&format!("{TIMER} go>T>Done"), "off,go/,on on,/Done,off")), "");
    assert_eq!(verdicts_of(&block("go>Done", "off,go/,on on,/Done,off")), "contracts-kept");
    let restarts = block(&format!("{TIMER} go>T>Done"), "off,go/,on on,go/,on on,/Done,off");
    assert!(violation(&restarts, "contracts-kept").finding.sentences[0].contains("\"T\" is started while"));
}

#[test]
fn a_queue_grows_when_the_sender_does_not_wait() {
    let partitions = "ActivityPartition:Here,node=i+m+T+f ActivityPartition:There,node=A";
    let floods = system(&format!("{TIMER} {partitions} i>m>T>f>m f>A"), "off,go/,off");
    assert!(violation(&floods, "queues-bounded").finding.sentences[0].contains("to \"A\""));
    assert_eq!(verdicts_of(&system(&format!("{TIMER} {partitions} i>m>T>A>m"), "off,go/,off")), "");
}

#[test]
fn a_multi_session_block_has_any_number_of_sessions() {
    let create_text =
        |content: &str, transitions| create_system_text(&format!("{TIMER} {content}"), transitions, "multi");
    let endless = "i>m>T>f>m f>C.go C.Done>A";
    assert_eq!(verdicts_of(&system(&format!("{TIMER} {endless}"), "off,go/,on on,/Done,off")), "contracts-kept");
    assert_eq!(check_defaults(&create_text(endless, "off,go/,on on,/Done,off")), "holds");
    assert_eq!(check_ltl(&create_text(endless, "off,go/,on on,/Done,off"), "T leads to A"), Verdict::Incomplete);

    let twice = create_text("i>f>C.go f>T>C.go C.Done>A", "off,go/,on on,/Done,off");
    assert_eq!(check_ltl(&twice, "A at most once"), Verdict::Violated);
    assert_eq!(check_ltl(&twice, "A at most 2 times"), Verdict::Holds);
    let unstopped = create_text("i>f>C.go f>T>C.go", "off,go/,on on,stop/,off");
    assert_eq!(check_defaults(&unstopped), "violated: deadlock-free");
    let unexpected = create_text("i>f>C.go f>T>C.other", "off,go/,on on,/,off off,other+go/,off");
    assert_eq!(check_defaults(&unexpected), "violated: contracts-kept");
}

#[test]
fn selecting_all_sessions_cuts_the_search_off() {
    let text = create_system_text("i>C.go", "off,go/,on on,/,off", "multi");
    let check_with_statement = |statement: &str| {
        check_defaults(&text.replace("<p:Shape", &format!("<p:select text='{statement}' base_Element='C'/><p:Shape")))
    };
    assert_eq!(check_with_statement("select one : id"), "holds");
    let result = check_with_statement("select all : /ready/");
    assert!(result.starts_with("incomplete") && result.contains("select all"), "{result}");
}

#[test]
fn merge_nodes_of_one_name_are_a_connector() {
    let connector =
        ["in1", "in2", "out"].map(|id| format!("<node·xmi:type='uml:MergeNode'·xmi:id='{id}'·name='link'/>"));
    let edges = [("i", "in1"), ("T", "in2"), ("out", "f")]
        .map(|(source, target)| format!("<edge·xmi:type='uml:ControlFlow'·source='{source}'·target='{target}'/>"));
    let content = format!("{TIMER} {} {} i f>T f>C.go", connector.join(" "), edges.join(" "));
    assert_eq!(verdicts_of(&system(&content, "off,go/,on on,/,off")), "contracts-kept");
}

#[test]
fn an_edge_that_lacks_an_end_makes_a_block_malformed() {
    let content = "i>C.go <edge·xmi:type='uml:ControlFlow'·xmi:id='loose'·source='i'/>";
    assert_eq!(check_defaults(&create_system_text(content, "off,go/,off", "normal")), "violated: well-formed");
}

#[test]
fn a_loop_within_a_step_runs_its_body() {
    let text = create_system_text("i>m>d>A>m d>C.go", "off,go/,off", "normal");
    assert_eq!((check_defaults(&text).as_str(), check_ltl(&text, "G !A")), ("holds", Verdict::Violated));
    let partitions = "ActivityPartition:Here,node=i+m+d+f ActivityPartition:There,node=A";
    let flooding = create_system_text(&format!("{partitions} i>m>d>f>m f>A d>z"), "off,go/,off", "normal");
    assert!(check_defaults(&flooding).starts_with("incomplete: the loop through"));
}

fn hotel(file: &str) -> Model {
    let source = Source::open(format!("{}/models/hotel-wakeup/{file}.uml", env!("CARGO_MANIFEST_DIR"))).unwrap();
    let mut document = notation::read(&source, &ReadOptions::default()).unwrap();
    assert_eq!((document.models.len(), &document.warnings), (1, &Vec::new()));
    document.models.remove(0)
}

fn violation(model: &Model, claim: &str) -> Answer {
    let property = Property::from(model.claims().iter().find(|it| it.name == claim).unwrap());
    let answer = analysis::check(model, &[property], CheckOptions::default(), &Options::default()).answers.remove(0);
    assert_eq!(answer.verdict, Verdict::Violated);
    answer
}

#[test]
fn the_hotel_system_has_five_states_and_solution_three_is_right() {
    assert_eq!(search(&hotel("system")).0, 5);
    assert_eq!(verdicts_of(&hotel("system")) + &verdicts_of(&hotel("solution-3")), "");
}

#[test]
fn solutions_one_and_two_fail_as_in_the_paper() {
    // The paper numbers the states of a trace from 1.
    let fault = |file, claim| {
        let answer = violation(&hotel(file), claim);
        (answer.trace.unwrap().states().count(), answer.finding.sentences.join(" "))
    };
    let (state, words) = fault("solution-1", "contracts-kept");
    assert!(state == 3 && words.contains("\"aborted\"") && words.contains("state \"started\""), "{state}: {words}");
    let (state, words) = fault("solution-1", "called-contracts-kept");
    assert!(state == 4 && words.contains("\"confirm.stop\". \"confirm\" is in the state \"off\""), "{state}: {words}");
    let (state, words) = fault("solution-2", "contracts-kept");
    assert!(state == 6 && words.contains("\"confirm.stop\"") && words.contains("\"abort.stop\""), "{state}: {words}");
}
