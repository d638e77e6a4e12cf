use std::fs;

use super::Xmi;
use crate::input::Source;

fn file(body: &str) -> String {
    format!(
        r#"<xmi:XMI xmlns:xmi="http://www.omg.org/spec/XMI/20131001" xmlns:uml="http://www.omg.org/spec/UML/20131001"
        xmlns:p="urn:profile">{body}</xmi:XMI>"#
    )
}

#[test]
fn a_feature_reads_the_same_as_an_attribute_and_as_children() {
    let text = file(
        r##"<uml:Model xmi:id="m">
          <node xmi:type="uml:OpaqueAction" xmi:id="a" name="Pay&#10;now" outgoing="e lost f" body="x"/>
          <node xmi:type="uml:OpaqueAction" xmi:id="b"><name>Pay now</name><body>x</body>
            <outgoing xmi:idref="e"/><outgoing xmi:type="uml:ControlFlow" href="#f"/></node>
          <edge xmi:type="uml:ControlFlow" xmi:id="e"/><edge xmi:type="uml:ControlFlow" xmi:id="f"/>
          <xmi:Extension><node xmi:type="uml:OpaqueAction"/></xmi:Extension>
        </uml:Model><p:slow base_Action="a" seconds="3"/><p:slow seconds="3"><base_Action xmi:idref="b"/></p:slow>"##,
    );
    let xmi = Xmi::parse(&Source::new("model", text)).unwrap();
    assert_eq!((xmi.all("OpaqueAction").count(), xmi.all("ControlFlow").count()), (2, 2));
    for action in xmi.all("OpaqueAction") {
        assert_eq!((action.name().as_str(), action.text().as_deref()), ("Pay now", Some("x")));
        assert_eq!(action.all("outgoing").map(|edge| edge.id()).collect::<Vec<_>>(), ["e", "f"]);
        assert_eq!(action.stereotype("Slow").unwrap().value("seconds"), Some("3"));
        assert_eq!(action.parent().unwrap().kind(), "Model");
    }
    assert_eq!(xmi.all("OpaqueAction").next().unwrap().error("bad").position, Some((3, 11)));
}

#[test]
fn links_lead_to_files_beside_the_model_and_may_form_a_cycle() {
    let folder = tempfile::tempdir().unwrap();
    let main = r#"<uml:Activity xmi:id="a" name="Main"><behavior href="the%20other.uml#b"/>
        <type href="http://example.invalid/types.xmi#Integer"/><general href="broken.uml#c"/></uml:Activity>"#;
    let other = r#"<uml:Activity xmi:id="b" name="Other"><behavior href="main.uml#a"/></uml:Activity>"#;
    for (name, text) in [("main.uml", file(main)), ("the other.uml", file(other)), ("broken.uml", "<".into())] {
        fs::write(folder.path().join(name), text).unwrap();
    }
    let xmi = Xmi::parse(&Source::open(folder.path().join("main.uml")).unwrap()).unwrap();
    let main = xmi.all("Activity").next().unwrap();
    let other = main.get("behavior").unwrap();
    assert_eq!((other.name().as_str(), other.is_local(), other.get("behavior")), ("Other", false, Some(main)));
    assert_eq!((main.get("type"), main.name_of("type").as_deref()), (None, Some("Integer")));
    assert!(matches!(xmi.unread_files(), [error] if error.origin.contains("broken.uml")));
}

#[test]
fn an_unreadable_referenced_file_is_a_part_that_is_not_checked() {
    let directory = tempfile::tempdir().unwrap();
    let main = r#"<uml:Activity xmi:id="a" name="Main">
        <node xmi:type="uml:CallBehaviorAction" xmi:id="c"><behavior href="broken.uml#b"/></node></uml:Activity>"#;
    fs::write(directory.path().join("main.uml"), file(main)).unwrap();
    fs::write(directory.path().join("broken.uml"), "<").unwrap();
    let source = Source::open(directory.path().join("main.uml")).unwrap();
    let document = crate::notation::read(&source, &Default::default()).unwrap();
    assert!(matches!(&document.skipped[..], [part] if part.name == "broken.uml"));
}
