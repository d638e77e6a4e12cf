use super::sketch::{assert_runs, assert_violates, warnings, xmi};
use crate::notation::testing::{check_defaults, document};

#[test]
fn a_call_runs_its_activity_whose_final_node_ends_only_that() {
    let sketch = "Activity:main{ CallBehaviorAction:call,behavior=sub i>A>call>D } Activity:sub{ i2>f>B>x f>C }";
    assert_runs(sketch, "ABCD ABD ACBD");
    assert_eq!(document(&xmi(sketch)).models.len(), 1);
    let operation =
        "Activity:main{ CallOperationAction:call,operation=op call>B } Operation:op,method=sub Activity:sub{ A }";
    assert_runs(operation, "AB");
}

#[test]
fn a_recursive_or_asynchronous_call_makes_the_result_incomplete() {
    let recursive = check_defaults(&xmi("CallBehaviorAction:R,behavior=main i>A>d>R d>x"));
    assert!(recursive.starts_with("incomplete: the call action \"R\" is recursive"), "{recursive}");
    let sketch = "Activity:main{ CallBehaviorAction:C,behavior=sub,isSynchronous=false i>C>x } Activity:sub{ B }";
    assert!(check_defaults(&xmi(sketch)).starts_with("incomplete: the action \"C\" does not wait"));
}

#[test]
fn a_structured_node_ends_when_its_content_has() {
    assert_runs("StructuredActivityNode:n{ B C } i>A>n>D", "ABCD ACBD");
    assert_runs("StructuredActivityNode:n{ B>x C } i>n>D", "BCD BD CBD");
    assert_runs("StructuredActivityNode:n{ InputPin:in OutputPin:out in>B>out C } A>in out>D", "ABCD ACBD");
    assert_runs("SequenceNode:n{ A B C }", "ABC");
}

#[test]
fn edges_may_cross_the_border_of_a_structured_node() {
    assert_runs("StructuredActivityNode:n{ B>C } i>A>B C>D", "ABCD");
    let wired = "StructuredActivityNode:n{ B } i>n>C A>B";
    assert_runs(wired, "ABC");
    assert!(check_defaults(&xmi(wired)).contains("lets a token enter after it starts"));
    // Other edges order the outer ends and the node anyway.
    assert_eq!(check_defaults(&xmi("StructuredActivityNode:n{ B E } i>A>n>C A>B B>C")), "holds");
    assert!(check_defaults(&xmi("StructuredActivityNode:n{ B E } i>n B>C")).contains("leave before it ends"));
}

#[test]
fn a_loop_node_tests_first_or_last() {
    assert_runs("LoopNode:n,setupPart=S,test=T,bodyPart=B,isTestedFirst=true{ S T B }", "ST STBT STBTBT");
    assert_runs("LoopNode:n,test=T,bodyPart=B{ T B B.o>T.p }", "BT BTBT BTBTBT");
}

#[test]
fn a_conditional_node_runs_at_most_one_body() {
    let content = "<clause·test='T'·body='A'/> <clause·test='U'·body='B'/> T U A B";
    assert_runs(&format!("ConditionalNode:n{{ {content} }}"), "TA TU TUB");
    assert_runs(&format!("ConditionalNode:n,isAssured=true{{ {content} }}"), "TA TUB");
}

#[test]
fn an_expansion_region_runs_for_any_number_of_values() {
    let sketch = |mode| format!("ExpansionNode:e ExpansionRegion:n,inputElement=e,mode={mode}{{ e>A>B }} P>e n>Q");
    assert_runs(&sketch("iterative"), "PABABQ PABQ PQ");
    assert_violates(&sketch("parallel"), "");
    assert_runs(&sketch("parallel"), "PAABBQ PABABQ PABQ PQ");
}

#[test]
fn a_handler_replaces_the_node_that_it_protects() {
    let sketch = |caught: &str| {
        format!(
            "Class:Fault Class:Other Class:Jam{{ <generalization·general='Fault'/> }} H i>n>C \
             StructuredActivityNode:n{{ <handler·handlerBody='H'·exceptionType='{caught}'/> \
             RaiseExceptionAction:R{{ <exception·type='Jam'/> }} i2>d>A d>R>B }}"
        )
    };
    assert_runs(&sketch("Jam"), "AC RHC");
    assert_runs(&sketch("Fault"), "AC RHC");
    assert_violates(&sketch("Fault"), "no-dead-activities");
    assert!(warnings(&sketch("Other")).contains("\"R\", so it ends the activity"));
    assert_violates(&sketch("Other"), "no-dead-activities no-uncaught-errors");
    // An opaque action may or may not raise the exception.
    assert_runs("OpaqueAction:A{ <handler·handlerBody='H'/> } H i>A>B", "AB HB");
    assert_runs("RaiseExceptionAction:R{ <handler·handlerBody='H'/> } H i>R>B", "RHB");
}
