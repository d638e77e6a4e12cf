//! Timers, deferral and optional parts.

use super::{ALONE, assert_approximated, assert_runs, file};
use crate::notation::testing::{check_defaults, model, search};

/// A capsule that runs the code `e` and `f` on those messages, and sends `a` on a timeout.
fn timed(e: &str, f: &str) -> String {
    format!(
        "{ALONE}\nport t Timing\nvar id Timer\n* -> A\nA => A : p.e / {e}\nA => A : p.f / {f}\nA => A : t.timeout / !a;"
    )
}

const ONCE: &str = "t.informIn(UMLRTTimespec(1, 0));";

#[test]
fn a_timer_expires_once_for_each_time_that_it_is_set() {
    let full = "\"C\" has more than 4 timers running on \"t\"; raise --token-bound to allow more";
    let ticks = |script: &str| format!("{script} t.timeout t.timeout t.timeout");
    assert_runs(&timed(ONCE, ""), &[(&ticks(""), ""), (&ticks("p.e"), "a"), (&ticks("p.e p.e"), "a a")]);
    assert_runs(&timed(ONCE, ""), &[("p.e p.e p.e p.e p.e", full)]);
    assert_runs(&timed(&format!("for (int i = 0; i < 2; i++) {ONCE}"), ""), &[(&ticks("p.e"), "a a")]);
    assert_runs(&timed("t.informEvery(UMLRTTimespec(1, 0));", ""), &[(&ticks(""), ""), (&ticks("p.e"), "a a a")]);
}

#[test]
fn only_the_timer_whose_id_is_kept_is_cancelled() {
    assert_runs(
        &timed(&format!("id = {ONCE}"), "if (id.isValid()) !b; if (t.cancelTimer(id)) !c;"),
        &[
            ("p.f", ""),
            ("p.e p.f t.timeout", "b c"),
            ("p.e t.timeout p.f", "a b"),
            ("p.e p.e p.f t.timeout t.timeout", "b c a"),
        ],
    );
    let periodic = timed("id = t.informEvery(UMLRTTimespec(1, 0));", "t.cancelTimer(id);");
    assert_runs(&periodic, &[("p.e t.timeout t.timeout p.f t.timeout", "a a")]);
}

#[test]
fn a_timeout_that_nothing_takes_is_lost_and_hides_no_deadlock() {
    let lines = format!("{ALONE}\nport t Timing\n* -> A / {ONCE}\nA -> B : p.e\nB -> B : t.timeout / !a;");
    assert_runs(&lines, &[("p.e t.timeout", "a"), ("t.timeout p.e t.timeout", "")]);
    let ticking = "capsule C\nport t Timing\n* -> A / t.informEvery(UMLRTTimespec(1, 0));\nB -> A : t.timeout";
    assert_eq!(search(&model(&file(ticking))).2.len(), 1);
}

/// A client sends `1`, `2`, `stop`, `3` and `last`. The server defers until `stop`, and then runs `code`.
fn deferring(code: &str) -> String {
    format!(
        "protocol Q in job(n:int) other stop
        protocol R in last
        protocol P out digit(n:Digit) a b
        capsule Client
        port q Q ~
        * -> Done / q.job(1).send(); q.other().send(); q.job(2).send(); q.stop().send();
        capsule Server
        port q Q
        port p P
        port own R
        port back R ~
        connect own back
        * -> Busy
        Busy => Busy : q.job q.other / msg->defer();
        Busy -> Free : q.stop / back.last().send(); {code}
        Free => Free : q.job / !digit(n);
        Free => Free : q.other own.last
        capsule Top
        port p P relay
        part client Client
        part server Server
        connect client.q server.q
        connect server.p p"
    )
}

#[test]
fn deferred_messages_come_back_with_their_values_when_recalled() {
    for (code, seen) in [
        ("", "stop last"),
        ("q.recall();", "stop last job digit(1)"),
        ("q.recall(); q.recall();", "stop last job digit(1) other"),
        ("q.recallAll();", "stop last job digit(1) other job digit(2)"),
        ("q.recallFront();", "stop job digit(1) last"),
        ("q.recallAllFront();", "stop job digit(1) other job digit(2) last"),
        ("q.other().recall();", "stop last other"),
        ("q.job().recallAll();", "stop last job digit(1) job digit(2)"),
        ("q.job().purge(); q.recallAll();", "stop last other"),
        ("q.purge(); q.recallAll();", "stop last"),
        ("q.recallAt(0, true);", "stop job digit(1) last"),
        ("own.recallAll();", "stop last"),
    ] {
        assert_runs(&deferring(code), &[("", seen)]);
    }
}

#[test]
fn the_environment_offers_no_copy_of_what_is_deferred() {
    let lines =
        format!("{ALONE}\n* -> A\nA => A : p.e / msg->defer();\nA -> B : p.f / p.recallAll();\nB => B : p.e / !a;");
    assert_runs(&lines, &[("p.e p.e p.f", "e a")]);
    assert_runs(&format!("{ALONE}\n* -> A / msg->defer();"), &[("", "there is no message to defer")]);
}

const WORKERS: &str = "protocol P in e f out a b c
    protocol Q in work out ready
    capsule Worker
    port q Q
    * -> Idle / q.ready().send();
    Idle => Idle : q.work
    capsule Top
    port p P
    port q Q ~ *2
    port frame Frame
    * -> A
    A => A : q.ready
    A => A : p.f / if (!q.work().sendAt(1)) !c;";

#[test]
fn an_optional_part_runs_once_it_is_incarnated() {
    let code = "if (frame.incarnate(worker, Worker).isValid()) !a; else !b;";
    assert_runs(
        &format!("{WORKERS}\npart worker Worker *2 optional\nconnect q worker.q\nA => A : p.e / {code}"),
        &[
            ("p.f", "c"),
            ("p.e p.f", "a q[0].ready c"),
            ("p.e p.e p.e p.f", "a q[0].ready a q[1].ready b worker[1].q.work"),
        ],
    );
    assert_approximated(
        &format!("{WORKERS}\npart worker Worker optional\nconnect q worker.q"),
        &[("p.f", "c")],
        "stays empty",
    );
    assert_approximated(
        &format!("{WORKERS}\npart worker Worker *2 plugin\nconnect q worker.q"),
        &[("p.f", "worker[1].q!work")],
        "plug-in",
    );
}

/// A capsule that runs `code` as it starts, and receives what that sends on its port `q`.
fn create_loopback(code: &str) -> String {
    format!(
        "protocol Q in x y z\ncapsule C\nport own Q\nport q Q ~\nport frame Frame\nconnect own q\n\
         * -> A / {code}\nA => A : own.x own.y own.z"
    )
}

#[test]
fn a_message_overtakes_those_with_a_lower_priority() {
    let code = "q.x().send(PRIORITY_LOW); q.y().send(); q.z().send(PRIORITY_HIGH); q.y().send(PRIORITY_NORMAL);";
    assert_runs(&create_loopback(code), &[("", "z y y x")]);
    assert_runs(&create_loopback("q.x().send(2); q.y().send(2);"), &[("", "x y")]);
}

#[test]
fn a_service_without_a_model_cuts_the_search_off() {
    for (code, expected) in [
        ("q.x().send(2); q.y().send();", "with the priority 2"),
        ("q.x().invoke();", "calls `invoke`"),
        ("frame.destroy(id);", "calls `frame.destroy`"),
        ("q.x().send() @ 1;", "unreadable statement"),
        ("exit(0) @ 1;", "calls `exit` in the unreadable statement"),
    ] {
        let result = check_defaults(&file(&create_loopback(code)));
        assert!(result.starts_with("incomplete") && result.contains(expected), "{result}");
    }
}

#[test]
fn a_port_is_bound_when_its_optional_peer_is_incarnated() {
    let lines = WORKERS.replace("port q Q ~ *2", "port q Q ~ *2 notified")
        + "\npart worker Worker *2 optional\nconnect q worker.q\nA => A : q.rtBound / !b;\n\
           A => A : p.e / frame.incarnate(worker, Worker); !a;";
    assert_runs(&lines, &[("", ""), ("p.e", "a b q[0].ready")]);
}

#[test]
fn an_attribute_keeps_an_unknown_value_until_it_is_written() {
    let lines = format!(
        "{ALONE}\nvar n int =1\n* -> A\nA => A : p.e / n = sensor.read();\nA => A : p.f / if (n > 3) !a; else !b;"
    );
    assert_approximated(&lines, &[("p.f", "b"), ("p.e p.f p.f", "a a | b b")], "`n = sensor.read()`");
}
