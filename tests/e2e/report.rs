//! The HTML report, used in a real browser.

use tempfile::TempDir;

use crate::browser::{Browser, CONTROL, SHIFT};
use crate::command::{piped, text};

/// Checks what `arguments` name, with `input` on standard input, and opens the report.
fn report(arguments: &[&str], input: &str, exit: i32) -> Option<Browser> {
    let mut browser = Browser::start()?;
    let folder = TempDir::new().unwrap();
    let page = folder.path().join("report.html");
    piped(&[&["check", "--report", text(&page)], arguments].concat(), input).exits(exit);
    browser.open(&page);
    Some(browser)
}

fn tokens(browser: &mut Browser) -> Vec<String> {
    browser.all(".token", "dataset.on")
}

fn faults(browser: &mut Browser) -> Vec<String> {
    browser.all(".shape.fault", "dataset.element")
}

fn position(browser: &mut Browser) -> String {
    browser.text(".status strong")
}

/// A process whose subprocess `sub` is collapsed, and gets stuck at `join`. Everything is called `name`.
fn stuck_inside(name: &str) -> String {
    let name = name.replace('&', "&amp;").replace('<', "&lt;").replace('"', "&quot;");
    format!(
        r#"<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL"><process id="p" name="{name}">
          <startEvent id="start" name="{name}"/><sequenceFlow id="enter" sourceRef="start" targetRef="sub"/>
          <subProcess id="sub" name="{name}">
            <exclusiveGateway id="split" name="{name}"/><task id="{name}" name="{name}"/><parallelGateway id="join"/>
            <sequenceFlow id="long" name="{name}" sourceRef="split" targetRef="{name}"/>
            <sequenceFlow id="short" sourceRef="split" targetRef="join">
              <conditionExpression>amount &gt; 5</conditionExpression></sequenceFlow>
            <sequenceFlow id="done" sourceRef="{name}" targetRef="join"/>
          </subProcess><sequenceFlow id="lost" name="{name}" sourceRef="sub" targetRef="nowhere"/></process>
          <BPMNDiagram><BPMNPlane bpmnElement="p">
            <BPMNShape bpmnElement="start"><Bounds x="0" y="22" width="36" height="36"/></BPMNShape>
            <BPMNShape bpmnElement="sub"><Bounds x="100" y="0" width="100" height="80"/></BPMNShape>
          </BPMNPlane></BPMNDiagram></definitions>"#
    )
}

#[test]
fn the_keyboard_walks_round_a_lasso() {
    let Some(mut browser) = report(&["models/bpmn/endless-review.bpmn"], "", 1) else { return };
    assert_eq!(position(&mut browser), "Step 6 of 6");
    assert!(browser.text(".status").contains("goes back to step 4"));
    assert_eq!(browser.text(".repeats .number"), "4\n5\n6");
    assert!(faults(&mut browser).contains(&"revise".to_owned()));

    browser.press("Home", 0);
    assert_eq!(position(&mut browser), "Initial state");
    let (once, round) = (["submitted-short", "short-again"], ["again-read", "read-revise", "revise-again"]);
    for flow in [&once[..], &round, &round, &round].concat() {
        browser.press("ArrowRight", 0);
        assert_eq!(tokens(&mut browser), [flow]);
    }
    browser.press("ArrowLeft", 0);
    assert_eq!((position(&mut browser), tokens(&mut browser)), ("Step 4 of 6".into(), vec!["read-revise".into()]));

    browser.press(" ", 0);
    browser.await_text(".status", "Step 6 of 6");
    browser.await_text(".status", "Step 4 of 6");
    assert_eq!(browser.text(".play"), "Pause");
    browser.press(" ", 0);
    assert_eq!(browser.text(".play"), "Play");
}

#[test]
fn properties_and_steps_are_chosen_by_mouse_and_by_tab() {
    let Some(mut browser) = report(&["models/bpmn/double-payment.bpmn"], "", 1) else { return };
    assert_eq!(browser.text(".claim .verdict"), "violated\nviolated\nholds\nholds\nholds\nholds");
    assert_eq!(browser.text(".token text"), "2");
    let unsafe_flows = browser.all(".line.fault", "dataset.element");
    assert!(unsafe_flows.contains(&tokens(&mut browser)[0]));

    browser.click(".answer:nth-child(2) .claim");
    assert_eq!(browser.text("[aria-pressed=true] .name"), "proper completion");
    assert_ne!(browser.all(".line.fault", "dataset.element"), unsafe_flows);
    browser.click(".steps li:nth-child(3) button");
    assert_eq!((position(&mut browser), tokens(&mut browser).len()), ("Step 2 of 10".into(), 2));
    browser.press("ArrowDown", 0);
    assert_eq!(browser.text(":focus .number"), "3");
    for (action, expected) in [("first", "Initial state"), ("forward", "Step 1 of 10"), ("last", "Step 10 of 10")] {
        browser.click(&format!("[data-action={action}]"));
        assert_eq!(position(&mut browser), expected);
    }
    browser.click("[type=range]");
    assert_eq!(position(&mut browser), "Step 5 of 10");

    browser.click(".answer:nth-child(2) .claim");
    browser.press("Tab", SHIFT);
    browser.press("Enter", 0);
    assert_eq!(position(&mut browser), "Step 6 of 6");
}

#[test]
fn an_object_diagram_marks_what_each_step_does_and_stays_still() {
    let property =
        ["models/cocl/spooler.henshin", "--invariant", "jobs->forAll(j | j.colour implies j.printer = null)"];
    let Some(mut browser) = report(&property, "", 1) else { return };
    let parts = |browser: &mut Browser, selector: &str| {
        browser.all(&format!("g{selector}:not(.badge, .row)"), "dataset.element")
    };
    let place = browser.middle("[data-element=Hall]");
    assert_eq!(position(&mut browser), "Step 6 of 6");
    assert_eq!(parts(&mut browser, ".created"), ["Hall.job: Job1"]);
    assert!(faults(&mut browser).contains(&"Job1".to_owned()) && browser.text(".reason code").contains("j.colour"));

    browser.press("ArrowLeft", 0);
    assert_eq!(parts(&mut browser, ".deleted"), ["Job0", "Hall.job: Job0", "Job1.after: Job0"]);
    assert_eq!(browser.text(".row.changed text"), "jobs = 2 objects → 1 object\nstatus = busy → idle");
    browser.press("Home", 0);
    assert_eq!(parts(&mut browser, ".shape:not(.absent)"), ["Office0", "Hall", "Studio"]);
    assert!(parts(&mut browser, ":is(.created, .deleted, .changed)").is_empty());
    browser.press("ArrowRight", 0);
    assert_eq!(parts(&mut browser, ".created"), ["Job0"]);
    assert_eq!(browser.text("[data-element='Job0.pages'] text"), "pages = 1");
    assert_eq!(browser.middle("[data-element=Hall]"), place);
}

#[test]
fn the_diagram_zooms_and_pans() {
    let Some(mut browser) = report(&["models/bpmn/endless-review.bpmn"], "", 1) else { return };
    let task = "[data-element=read]";
    let width = |browser: &mut Browser| browser.all(task, "getBoundingClientRect().width")[0].parse::<f64>().unwrap();
    let (fitted, [x, y]) = (width(&mut browser), browser.middle(task));
    browser.press("+", 0);
    assert!((width(&mut browser) / fitted - 1.3).abs() < 0.01);
    browser.click("[data-action=fit]");
    browser.turn_wheel([x, y], -100.0, CONTROL);
    assert!(width(&mut browser) > fitted * 1.2 && (browser.middle(task)[0] - x).abs() < 2.0);
    browser.press("0", 0);
    browser.drag([x, y], [x - 50.0, y], 1);
    assert!((browser.middle(task)[0] - (x - 50.0)).abs() < 1.0);
    browser.press("ArrowLeft", SHIFT);
    assert!((browser.middle(task)[0] - (x + 30.0)).abs() < 1.0);
}

#[test]
fn a_fault_in_a_collapsed_subprocess_shows_outside_and_inside() {
    let Some(mut browser) = report(&["-"], &stuck_inside("Pack"), 1) else { return };
    assert_eq!(browser.all("figure", "dataset.page"), ["sub"]);
    assert!(faults(&mut browser).contains(&"join".to_owned()));
    assert_eq!(tokens(&mut browser), ["short"]);
    assert!(browser.text(".steps .assumption").contains("amount > 5"));
    assert!(browser.text("details").contains("warning"));

    browser.click(".pages button");
    assert_eq!((faults(&mut browser), tokens(&mut browser)), (vec!["sub".into()], vec!["sub".into()]));
    let collapsed = browser.middle("[data-element=sub]");
    browser.drag(collapsed, collapsed, 2);
    assert_eq!(browser.all("figure", "dataset.page"), ["sub"]);
    browser.press("Home", 0);
    browser.press("ArrowRight", 0);
    assert_eq!(tokens(&mut browser), ["enter"]);
    browser.click(".blamed button");
    assert_eq!(browser.all("figure", "dataset.page"), ["sub"]);
}

#[test]
fn names_stay_text() {
    let name = r#"</script></title></svg><!--<img src=x onerror=alert(1)>"'&amp;{{7*7}}]]>"#;
    let Some(mut browser) = report(&["-"], &stuck_inside(name), 1) else { return };
    assert_eq!(browser.evaluate("document.querySelectorAll('img, script').length"), 2);
    for place in [".steps", ".answer p", ".pages", "svg title", "details"] {
        assert!(browser.text(place).contains(name), "{place}: {}", browser.text(place));
    }
    assert!(browser.all(".shape", "dataset.element").contains(&name.to_owned()));
    assert_eq!(tokens(&mut browser), ["short"]);
}

#[test]
fn a_model_with_no_diagram_plays_a_long_trace_as_values() {
    let counter = "int n; byte idle[300]; process P { state s; init s;
        trans s -> s { guard n < 3000 && idle[n % 300] == 0; effect n = n + 1, idle[n % 300] = 0; }; } system async;";
    let Some(mut browser) = report(&["-"], counter, 1) else { return };
    assert_eq!(browser.text(".values :is(dt, dd)"), "n\n2999 → 3000");
    assert!(browser.all(".steps li", "tagName").len() < 250);
    browser.press("Home", 0);
    browser.press("ArrowRight", 0);
    assert_eq!((browser.text(".changed dd"), browser.text("[aria-current] .number")), ("0 → 1".into(), "1".into()));
    browser.click("[type=checkbox]");
    assert!(browser.all("dt", "tagName").len() > 300);
    let size = browser.evaluate("document.querySelector('section script').text.length");
    assert!(size.as_u64().unwrap() < 3000 * 150, "{size}");
}

#[test]
fn several_files_share_a_report_that_tells_what_went_wrong() {
    let files = ["models/bpmn/endless-review.bpmn", "models/bpmn/double-payment.bpmn", "-", "missing.bpmn"];
    let endless = "int n; process P { state s; init s; trans s -> s { effect n = n + 1; }; } system async;";
    let Some(mut browser) = report(&[&files[..], &["--max-states", "1000"]].concat(), endless, 2) else { return };
    assert_eq!(browser.text("nav .verdict"), "refused\nviolated\nviolated\nincomplete");
    assert!(browser.text("#file-3 .notice").contains("--max-states"));
    browser.click("#file-2 .canvas");
    browser.press("Home", 0);
    assert_eq!(position(&mut browser), "Step 6 of 6\nInitial state");
}
