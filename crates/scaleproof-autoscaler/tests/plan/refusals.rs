//! Truncated, wrong and oversized input.

use crate::{cluster, dump, json, plan, plan_cluster, plan_groups};

#[track_caller]
fn assert_refused(answer: Result<String, String>, cause: &str) {
    let error = answer.unwrap_err();
    assert!(error.contains(cause) && error.len() < 400, "{error}");
}

#[test]
fn a_list_that_is_cut_anywhere_is_refused() {
    for name in ["cluster.json", "cluster.yaml", "groups.json"] {
        let text = dump(name);
        for cut in (1..text.len() - 50).step_by(text.len() / 23) {
            let answer = if name == "groups.json" {
                plan_groups(&text[..cut])
            } else {
                plan_cluster(&text[..cut], "")
            };
            assert_refused(answer, "error: standard input:");
        }
    }
    let yaml = dump("cluster.yaml");
    assert_refused(plan_cluster(&yaml[..yaml.rfind("\n- apiVersion").unwrap()], ""), "cut short");
    assert_refused(plan_cluster(&dump("cluster.json")[..5000], ""), "cut short");
}

/// Nothing marks the end of this output, so a cut between two fields can only show as a gap.
#[test]
fn groups_in_yaml_that_are_cut_never_pass_in_silence() {
    let (text, whole) = (dump("groups.yaml"), plan_groups(dump("groups.yaml")));
    for (cut, _) in text.match_indices('\n').step_by(4) {
        let answer = plan_groups(&text[..cut]);
        assert!(
            answer == whole || answer.as_ref().map_or(true, |table| table.contains("Gap:")),
            "{cut}: {answer:?}"
        );
    }
}

#[test]
fn a_wrong_value_is_named_with_its_line() {
    for (name, right, wrong) in [
        ("cluster.yaml", "priority: 0", "priority: high"),
        ("cluster.json", "\"priority\": 0", "\"priority\": []"),
    ] {
        let text = format!("# first\n---\n{}", dump(name));
        let line = text.lines().position(|line| line.contains(right)).unwrap() + 1;
        assert_refused(
            plan_cluster(text.replacen(right, wrong, 1), ""),
            &format!("standard input:{line}: "),
        );
    }
}

#[test]
fn other_output_is_refused_for_what_it_is() {
    let mut page = json("groups.json");
    page["NextToken"] = "more".into();
    assert_refused(plan_groups(page.to_string()), "NextToken");
    assert_refused(plan_groups(r#"{"Reservations": []}"#), "expected the output of");
    assert_refused(plan("--cluster cluster.json --groups machines.json", ""), "has no groups");
    assert_refused(plan("--cluster groups.json --groups groups.json", ""), "has no pod");
    assert_refused(
        plan("--cluster absent.json --groups groups.json", ""),
        "absent.json: No such file",
    );
    for (text, cause) in [
        ("".into(), "it is empty"),
        ("NAME     STATUS   AGE\nnode-1   Ready    3d\n".into(), "use `-o json`"),
        (dump("cluster.yaml").repeat(2), "put a line `---` between"),
        (
            r#"{"kind":"PodList","apiVersion":"v1","metadata":{"continue":"x"},"items":[]}"#.into(),
            "one page",
        ),
        (cluster(|items| items.retain(|item| item["kind"] != "Node")), "has no node"),
        (
            cluster(|items| drop(items[0].as_object_mut().unwrap().remove("status"))),
            "has no status",
        ),
    ] {
        assert_refused(plan_cluster(text, ""), cause);
    }
    assert_refused(plan_cluster(b"\x1f\x8b\x08\x00\xff", ""), "it is not UTF-8 text");
    assert_refused(plan_cluster(dump("cluster.json"), "--explain nowhere"), "no node nowhere");
}

#[test]
fn size_and_nesting_have_limits() {
    let file = tempfile::NamedTempFile::new().unwrap();
    file.as_file().set_len(5 << 30).unwrap();
    assert_refused(
        plan(&format!("--cluster {} --groups groups.json", file.path().display()), ""),
        "over the limit",
    );
    assert_refused(plan_cluster("[".repeat(1 << 20), ""), "recursion limit");
    assert_refused(plan_cluster("- ".repeat(1 << 20), ""), "standard input:1: ");
    let doubling = (1..40).map(|level| format!("a{level}: &a{level} [*a{0}, *a{0}]\n", level - 1));
    assert_refused(
        plan_cluster(format!("a0: &a0 [x]\n{}", doubling.collect::<String>()), ""),
        "standard input:",
    );
}
