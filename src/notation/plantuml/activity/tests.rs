use crate::notation::bpmn::tests::sketch::{runs_of, verdicts_of};
use crate::notation::testing::{assert_refused, model};

/// A diagram whose lines are parted by ` / `.
fn text(lines: &str) -> String {
    format!("@startuml\n{}\n@enduml\n", lines.replace(" / ", "\n"))
}

#[track_caller]
fn assert_runs(lines: &str, expected: &str) {
    assert_eq!(runs_of(&model(&text(lines))), expected, "{lines}");
}

fn labels(lines: &str) -> Vec<String> {
    model(&text(lines)).rules().iter().map(|rule| format!("{}:{}", rule.actor, rule.label)).collect()
}

#[test]
fn conditions_choose_one_branch() {
    assert_runs("start / if (q) then (yes) / :A; / endif / :B; / stop", "AB B");
    assert_runs("if (q) is (1) then / :A; / (no) elseif (r (s)) then (2) / :B; / else (3) / :C; / end if", "A B C");
    assert_runs("switch (q) / case (1) / :A; / case (2) / :B; / stop / case (3) / endswitch / :C;", "AC B C");
    assert_runs("if (a long / question) then / :A; / kill / endif", "- A");
}

#[test]
fn loops_test_first_or_last() {
    assert_runs("while (q) is (yes) / :A; / :B; / backward :C; / endwhile (no)", "- ABC ABCABC");
    assert_runs("repeat :A; / :B; / backward:C; / repeat while (q) is (yes) not (no)", "AB ABCAB");
    assert_runs("repeat / :A; / :B; / if (q) then / break / endif / :C; / repeat while / :D;", "ABCABD ABCD ABD");
    assert_eq!(verdicts_of(&model(&text("while (on) / :A; / endwhile / -[hidden]-> / detach"))), "option-to-complete");
}

#[test]
fn forks_join_the_branches_that_reach_the_end() {
    assert_runs("fork / :A; / fork again / :B; / end fork {and} / :C;", "ABC BAC");
    assert_runs("split / :A; / detach / split again / :B; / end split / :C;", "ABC BAC BCA");
    assert_runs("fork / if (q) then / :A; / else / :B; / endif / fork again / :C; / endfork", "AC BC CA CB");
    assert_runs("fork / :A; / fork again / :B; / end fork {or} / :C;", "ABCC ACBC BACC BCAC");
}

#[test]
fn connectors_and_labels_jump() {
    assert_runs("start / :A; / (X) / detach / (X) / :B; / stop", "AB");
    assert_runs("start / :A; / goto out / :B; / label out / :C;", "AC");
    assert_eq!(verdicts_of(&model(&text("start / :A; / stop / :B;"))), "no-dead-activities");
}

#[test]
fn a_signal_is_received_after_it_is_sent() {
    assert_runs("fork / :A; / :go> / fork again / :go< / :B; / end fork", "AB");
    assert_runs("fork / :A; / :go; <<output>> / fork again / :go; <<input>> / :B; / end fork", "AB");
}

#[test]
fn labels_lanes_and_groups_reach_the_trace() {
    let found = labels(
        "|#red|s| Shop / #blue:Take / **note** of {it} / please; <<#fff>> / |Bank| / if (Paid?) then (yes) / |s| / :B; / else / -> no; / stop / endif",
    );
    assert_eq!(found[1..4], ["Shop:Take note of {it} please", "Bank:Paid? -> yes", "Bank:Paid? -> no"]);
    assert!(found.contains(&"Shop:B".to_owned()));
    assert_eq!(labels("start / partition #red \"Back office\" { / :A; / } / :B;")[1..], ["Back office:A", ":B"]);
}

#[test]
fn the_legacy_syntax_draws_each_arrow() {
    assert_runs("(*) --> \"A\" / -right->[then] \"B\" as b / b --> (*)", "AB");
    assert_runs("(*top) --> ===f=== / --> A / --> ===j=== / ===f=== --> B / --> ===j=== / --> C / --> (*)", "ABC BAC");
    assert_runs(
        "(*) --> A / if \"q\" then / -->[yes] B / --> D / else / ->[no] C / --> D / endif / --> (*)",
        "ABD ACD",
    );
    assert_runs("(*) --> A / A -->[one] B / A -->[other] C", "AB AC");
    assert_runs("(*) --> A / A --> B / A --> C", "ABC ACB");
    assert_eq!(labels("partition Shop { / (*) --> \"Take / order\" / }")[1], "Shop:Take order");
}

#[test]
fn a_file_reads_the_same_however_it_is_typed() {
    let clean = text("start / if (q) then (yes) / :A; / endif / :B; / stop");
    let typed = text(
        "START / partition P / { / #red:IF(q)THEN(yes) / note left: why / link #blue / \t:A; / end if / } / :B; / stop;",
    );
    for variant in [clean.replace('\n', "\r"), format!("' first\r{clean}"), clean.replace('\n', " \r\n\r\n"), typed] {
        assert_eq!(runs_of(&model(&variant)), "AB B", "{variant:?}");
    }
}

#[test]
fn slips_are_refused_with_their_line() {
    assert_refused([
        (text("start / if (q) then / :A;"), "test:3:1: `if (q) then` is never closed; add `endif`"),
        (text("start / while (q) / endif"), "`endif` does not go with `while (q)` in line 3"),
        (text("start / :A / :B;"), "test:3:1: the action is never closed"),
        (text("start / break"), "is in no loop"),
        (text("start / goto nowhere"), "names no label"),
        (text("start / frobnicate"), "`frobnicate` is no command"),
        (text(&format!("start{}", " / fork".repeat(100))), "nested more than 64"),
        (text("class A"), "has no behaviour"),
    ]);
}

#[test]
fn an_arrow_that_leaves_the_final_node_is_malformed() {
    assert_eq!(verdicts_of(&model(&text("(*) --> A / A --> (*) / --> B"))), "no-dead-activities well-formed");
}
